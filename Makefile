PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-spark test-slow test-simulations test-cluster test-platforms test-all lint docs benchmarks pin spark3 java zip environment

demo: .venv/installed-core
	$(BIN)/fairness demo

# These slow tests cannot even be collected without torch and Playwright.
NEED_MORE := tests/audits/fillmask/test_model.py tests/publish/test_mlflow_ui.py

test: .venv/installed-test
	$(BIN)/pytest -m "not slow and not spark and not simulation" $(addprefix --ignore=,$(NEED_MORE)) -n auto --maxprocesses 4 --dist loadfile

test-spark: java .venv/installed
	$(BIN)/pytest -m "spark and not slow"

CLUSTER := tests/clusters/test_standalone.py
PLATFORMS := tests/clusters/test_spark_versions.py tests/test_install.py

test-slow: java .venv/installed
	$(BIN)/pytest -m slow $(addprefix --ignore=,$(CLUSTER) $(PLATFORMS))

test-simulations: .venv/installed
	$(BIN)/pytest -m simulation

test-cluster: java .venv/installed
	$(BIN)/pytest $(CLUSTER)

test-platforms: java .venv/installed spark3
	$(BIN)/pytest $(PLATFORMS)

test-all: test test-spark test-slow test-simulations test-cluster test-platforms

lint: .venv/installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build

docs: .venv/installed
	$(BIN)/python docs/write_reference.py
	$(BIN)/mkdocs build

benchmarks: java .venv/installed
	$(BIN)/python -m benchmarks.assess
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.small_table
	$(BIN)/python -m benchmarks.explain
	$(BIN)/python -m benchmarks.slices
	$(BIN)/python -m benchmarks.stored_models
	$(BIN)/python -m benchmarks.score_code
	$(BIN)/python -m benchmarks.fill_mask

# Records the versions in .venv, after an upgrade that passed the tests.
pin:
	{ echo "# The versions that development and CI use. Written by make pin."; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//'; } > constraints.txt

java:
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version >/dev/null 2>&1 || { \
	  echo "Spark needs Java 17 or 21: install it with 'apt install openjdk-17-jre-headless' or 'brew install openjdk@17'." >&2; \
	  exit 1; }

# One environment grows in three steps, so that the demo and the quick tests install only what they need.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
.venv/installed-core: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed-test: .venv/installed-core
	$(INSTALL) ".[test]"
	touch $@

.venv/installed: .venv/installed-test
	$(INSTALL) ".[dev,text,connect]"
	touch $@

# Spark 3.5, for the tests. A .pth file lends it the project and every other package of .venv.
spark3: .venv-spark3/installed

SITE := -c "import site; print(site.getsitepackages()[0])"
.venv-spark3/installed: | .venv/installed
	$(BIN)/python -m venv .venv-spark3
	.venv-spark3/bin/pip install --quiet --disable-pip-version-check pyspark==3.5.10 setuptools
	{ pwd; $(BIN)/python $(SITE); } > "$$(.venv-spark3/bin/python $(SITE))/borrowed.pth"
	touch $@

# For spark-submit: the package goes in --py-files, and its dependencies in --archives.
DIST ?= dist
STAGE = $(DIST)/$@.partial

zip:
	rm -rf "$(STAGE)" && mkdir -p "$(STAGE)"
	tar -cf - --exclude=__pycache__ fairness | tar -xf - -C "$(STAGE)"
	$(PYTHON) -m zipfile --create "$(STAGE)/fairness.zip" "$(STAGE)/fairness"
	mv "$(STAGE)/fairness.zip" "$(DIST)/" && rm -r "$(STAGE)"

# Without PySpark: the cluster brings the one that matches its JVM. WITH adds what a model needs.
DEPENDENCIES := -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')"
environment:
	rm -rf "$(STAGE)"
	$(PYTHON) -m venv "$(STAGE)/venv"
	$(PYTHON) $(DEPENDENCIES) | grep -v ^pyspark > "$(STAGE)/requirements.txt"
	"$(STAGE)/venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
	  --constraint constraints.txt --requirement "$(STAGE)/requirements.txt" $(WITH)
	tar -cf "$(STAGE)/environment.tar" -C "$(STAGE)/venv" .
	gzip -1 "$(STAGE)/environment.tar"
	mv "$(STAGE)/environment.tar.gz" "$(DIST)/" && rm -r "$(STAGE)"
