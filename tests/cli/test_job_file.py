import pytest

from fairness import InputError
from fairness.yaml_files import read_job_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_stay_as_typed(encoding, tmp_path):
    text = "event: NO\r\nlevels: [01, 1.10, 12:30, São]\r\nweight:\r\nname: 'null' # why\r\nwhere: '! old'\r\n"
    (tmp_path / "job.yaml").write_bytes(text.encode(encoding))
    assert read_job_file(str(tmp_path / "job.yaml")) == {
        "event": "NO",
        "levels": ["01", "1.10", "12:30", "São"],
        "weight": None,
        "name": "null",
        "where": "! old",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"cutoff: 0.1\ncutoff: 0.2\n", "line 2: 'cutoff' is given twice"),
        (b"event: 1\nwhere: ! withdrawn\n", "line 2: .*quotes"),
        (b"event: !important\n", "line 1: .*quotes"),
        (b"event: 1\n\tcutoff: 0.2\n", "line 2"),
        (b"event: 1\n---\nevent: 2\n", "line 2"),
        (b"- event\n", "setting: value"),
        (b"", "setting: value"),
        ("event: São\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_mistakes(content, message, tmp_path):
    (tmp_path / "job.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_job_file(str(tmp_path / "job.yaml"))
