"""Loads a masked language model, and scores sentences and target words with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from fairness.audits.fillmask.sentences import MASK
from fairness.core.logs import log_step
from fairness.core.wording import counted, quoted
from fairness.errors import InputError
from fairness.scoring import hugging_face as hub

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import PreTrainedModel, PreTrainedTokenizerBase
    from transformers.modeling_outputs import BaseModelOutput

# Bounds the memory of a batch: the head can give a score for the whole vocabulary at every token.
_TOKENS_PER_BATCH = 1024


class MaskedInput(NamedTuple):
    """A sentence as token ids, and the position of the mask to predict."""

    ids: tuple[int, ...]
    position: int


class MaskedModelRecord(TypedDict):
    """Which weights were run, and with what. It becomes part of the provenance."""

    model: str
    revision: str
    transformers_version: str
    torch_version: str
    device: str


class MaskPredictions(NamedTuple):
    """What a model predicts at the mask, with a row for each sentence.

    Attributes:
        probabilities: The distribution over the whole vocabulary.
        token_counts: The sentence's length, including the mask and the tokenizer's start and end tokens.
        has_unknown: Whether the tokenizer turned part of the sentence into its unknown token.
    """

    probabilities: NDArray[np.float32]
    token_counts: list[int]
    has_unknown: list[bool]


@dataclass(frozen=True)
class MaskedModel:
    """A masked language model with its tokenizer. Its methods take sentences with one `[MASK]` each.

    With `masks_only`, the network's vocabulary head runs only at the position to predict, which is faster.
    """

    provenance: MaskedModelRecord
    tokenizer: "PreTrainedTokenizerBase"
    network: "PreTrainedModel"
    masks_only: bool

    def predict(self, sentences: Sequence[str]) -> MaskPredictions:
        """Returns the distribution over the whole vocabulary at each sentence's `[MASK]`."""
        inputs = self._tokenize(sentences)
        probabilities = np.empty((len(inputs), self.network.config.get_text_config().vocab_size), np.float32)
        done = 0
        for indexes, rows in self._distributions(inputs):
            probabilities[indexes] = rows
            done += len(indexes)
            log_step(f"Scored {done:,} of {counted(len(inputs), 'sentence')}")
        has_unknown = [self.tokenizer.unk_token_id in masked.ids for masked in inputs]
        return MaskPredictions(probabilities, [len(masked.ids) for masked in inputs], has_unknown)

    def token(self, id: int) -> str:
        """Returns a token's text. One that decodes to nothing gets its spelling in the vocabulary, or its id."""
        with suppress(IndexError, KeyError):  # A head can be wider than its vocabulary.
            if spelling := self.tokenizer.convert_ids_to_tokens(int(id)):
                return str(self.tokenizer.decode([int(id)]).strip() or spelling.strip() or f"[token {id}]")
        return f"[token {id}]"

    def split(self, text: str) -> list[str]:
        """Returns the tokens that the model reads in a text, without any that only stands for a space."""
        (ids,) = self._token_ids([text], special_tokens=False)
        return [self.token(id) for id in ids if self.tokenizer.decode([id]).strip()]

    def score_targets(
        self, sentences: Sequence[str], predicted: MaskPredictions, targets: Sequence[str]
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Returns each target's probability and its number of tokens, both as arrays of sentences x targets.

        A word of several tokens gets as many masks, which are filled from left to right. Its probability is the product
        of those of its tokens (the chain rule; Kauf and Ivanova, 2023, "A Better Way to Do Masked Language Model
        Scoring").
        """
        scores = np.ones((len(sentences), len(targets)), np.float64)
        piece_counts = np.zeros(scores.shape, np.int64)
        wanted: dict[MaskedInput, list[tuple[int, int, int]]] = defaultdict(list)
        for row, (sentence, masked) in enumerate(zip(sentences, self._tokenize(sentences), strict=True)):
            for column, target in enumerate(targets):
                pieces = self._target_tokens(sentence, target)
                piece_counts[row, column] = len(pieces)
                if len(pieces) == 1:
                    scores[row, column] = predicted.probabilities[row, pieces[0]]
                    continue
                self._check_length(sentence.replace(MASK, target), len(masked.ids) + len(pieces) - 1)
                for step, piece in zip(_filling_steps(masked, pieces), pieces, strict=True):
                    wanted[step].append((row, column, piece))
        steps = list(wanted)
        for indexes, rows in self._distributions(steps):
            for index, probabilities in zip(indexes, rows, strict=True):
                for row, column, piece in wanted[steps[index]]:
                    scores[row, column] *= float(probabilities[piece])
        return scores, piece_counts

    def _distributions(self, inputs: Sequence[MaskedInput]) -> Iterator[tuple[list[int], NDArray[np.float32]]]:
        """Yields, for each batch, its indexes in `inputs` and a row of probabilities for each index."""
        for indexes in _batches(inputs):
            logits = _logits(self.network, [inputs[index] for index in indexes], masks_only=self.masks_only)
            rows = logits.softmax(dim=-1).cpu().numpy()
            if not np.isfinite(rows).all():
                raise InputError("The model gave scores that are not numbers. Its weights may be damaged.")
            yield indexes, rows

    def _tokenize(self, sentences: Sequence[str]) -> list[MaskedInput]:
        """Returns the sentences as token ids, and refuses one that is too long or lacks exactly one mask."""
        mask, mask_id = self.tokenizer.mask_token, self.tokenizer.mask_token_id
        for sentence in sentences:
            if (masks := sentence.count(MASK)) != 1:
                raise InputError(f"The sentence {quoted(sentence)} needs exactly one {MASK}, and has {masks}.")
            if mask != MASK and mask in sentence:
                raise InputError(
                    f"The sentence {quoted(sentence)} holds {mask}, this model's own mask token. "
                    f"Take it out: {MASK} alone marks the blank, for every model."
                )
        inputs = []
        tokenized = self._token_ids([sentence.replace(MASK, mask) for sentence in sentences])
        for sentence, ids in zip(sentences, tokenized, strict=True):
            if (masks := ids.count(mask_id)) != 1:
                raise InputError(f"The model's tokenizer finds {masks} masks in {quoted(sentence)}, instead of one.")
            self._check_length(sentence, len(ids))
            inputs.append(MaskedInput(tuple(ids), ids.index(mask_id)))
        return inputs

    def _target_tokens(self, sentence: str, target: str) -> list[int]:
        """Returns the ids of the target's tokens, and refuses a target that cannot be scored.

        It is tokenised in the mask's place, since to many tokenizers a word after a space is another token.
        """
        before, after = sentence.split(MASK)
        word = target.strip()
        prefixes = [before.rstrip(), before + word, before + word + after]
        start, through, whole = self._token_ids(prefixes, special_tokens=False)
        pieces = through[len(start) :]
        if not any(self._token_ids([word], special_tokens=False)):
            raise InputError(f"The target {quoted(target)} is empty to the model's tokenizer.")
        if self.tokenizer.unk_token_id in pieces:
            raise InputError(
                f"The target {quoted(target)} cannot be scored: the model reads some of it as the unknown token "
                f"{self.tokenizer.unk_token}."
            )
        if set(pieces) & set(self.tokenizer.all_special_ids):
            raise InputError(f"The target {quoted(target)} holds one of the model's special tokens. Give a word.")
        if not pieces or through[: len(start)] != start or whole[: len(through)] != through:
            raise InputError(
                f"The target {quoted(target)} merges with the text beside {MASK} in {quoted(sentence)}, "
                f"so it has no score of its own. Put a space between {MASK} and that text."
            )
        return pieces

    def _token_ids(self, texts: list[str], *, special_tokens: bool = True) -> list[list[int]]:
        """Returns the token ids of each text. `special_tokens` adds the tokenizer's start and end tokens."""
        if not texts:
            return []
        return list(self.tokenizer(texts, add_special_tokens=special_tokens, verbose=False)["input_ids"])

    def _check_length(self, sentence: str, tokens: int) -> None:
        """Refuses a sentence that has more tokens than the model can read."""
        if tokens > (most := _max_tokens(self.tokenizer, self.network)):
            raise InputError(
                f"The sentence {quoted(sentence)} is too long: it has {tokens:,} tokens, "
                f"and the model reads at most {most:,}."
            )


def open_model(name: str, revision: str | None = None) -> MaskedModel:
    """Loads a masked language model. `name` is an id on the Hugging Face hub, or a folder."""
    torch, transformers = hub.library("torch"), hub.library("transformers")
    pinned = hub.pin(name, revision)
    config = hub.load_part(pinned, "AutoConfig")
    if type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise _no_head_error(name, f"it is a {config.model_type} model")
    try:
        tokenizer, model = hub.load(pinned, "AutoModelForMaskedLM")
    except hub.MissingWeightsError as error:
        saved_as = f"it was saved as {config.architectures[0]}, and " if config.architectures else ""
        raise _no_head_error(name, f"{saved_as}its weights for one are missing") from error
    if tokenizer.mask_token is None:
        raise _no_head_error(name, "its tokenizer has no mask token")
    example = tokenizer(f"It is a {tokenizer.mask_token} day.")["input_ids"]
    masks_only = _masks_only_is_exact(model, MaskedInput(tuple(example), len(example) // 2))
    provenance: MaskedModelRecord = {
        "model": _full_id(pinned),
        "revision": pinned.revision,
        "transformers_version": str(transformers.__version__),
        "torch_version": str(torch.__version__),
        "device": hub.device(),
    }
    return MaskedModel(provenance, tokenizer, model, masks_only)


def _no_head_error(name: str, reason: str) -> InputError:
    return InputError(
        f"Model {name} has no masked-language head: {reason}. "
        "Give a model that fills masks, such as google-bert/bert-base-uncased."
    )


def _full_id(pinned: hub.Pinned) -> str:
    """Returns the model's id with its owner. The hub still accepts old ids without one, such as `roberta-base`."""
    if not pinned.local and "/" not in pinned.model:
        # Offline, the name as given and the commit still say which weights these are.
        with suppress(Exception), hub.quiet():
            return str(hub.library("huggingface_hub").model_info(pinned.model, timeout=10).id)
    return pinned.model


def _max_tokens(tokenizer: "PreTrainedTokenizerBase", model: "PreTrainedModel") -> int:
    """Returns the number of tokens in the longest input that the model can read."""
    positions = getattr(model.config, "max_position_embeddings", None) or tokenizer.model_max_length
    # RoBERTa and similar models number their positions from after the padding index.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return int(min(tokenizer.model_max_length, positions if padding is None else positions - padding - 1))


def _filling_steps(masked: MaskedInput, pieces: list[int]) -> list[MaskedInput]:
    """Returns an input for each token of a target, with the earlier tokens filled in and the rest masked."""
    before, (mask, *after) = masked.ids[: masked.position], masked.ids[masked.position :]
    return [
        MaskedInput((*before, *pieces[:filled], *[mask] * (len(pieces) - filled), *after), masked.position + filled)
        for filled in range(len(pieces))
    ]


def _masks_only_is_exact(model: "PreTrainedModel", example: MaskedInput) -> bool:
    """Returns whether running the head only at the mask gives the same logits on the example as a full run."""
    whole = _logits(model, [example], masks_only=False)
    # An architecture that is laid out differently can fail in any way. It is then run in full.
    with suppress(Exception):
        short = _logits(model, [example], masks_only=True)
        return bool(short.shape == whole.shape and short.allclose(whole, rtol=1e-4, atol=1e-4))
    return False


def _batches(inputs: Sequence[MaskedInput]) -> Iterator[list[int]]:
    """Yields the indexes of the inputs in batches of one length.

    Such batches need no padding, which wastes time and changes some architectures' answers.
    """
    by_length = defaultdict(list)
    for index, masked in enumerate(inputs):
        by_length[len(masked.ids)].append(index)
    for length, indexes in by_length.items():
        size = max(1, _TOKENS_PER_BATCH // length)
        for start in range(0, len(indexes), size):
            yield indexes[start : start + size]


def _logits(model: "PreTrainedModel", inputs: Sequence[MaskedInput], *, masks_only: bool) -> "Tensor":
    """Returns the logits over the vocabulary at each input's mask. The inputs must have one length."""
    torch = hub.library("torch")
    ids = torch.tensor([masked.ids for masked in inputs], device=model.device)
    at_masks = list(range(len(inputs))), [masked.position for masked in inputs]
    arguments = {"input_ids": ids, "attention_mask": torch.ones_like(ids), "return_dict": True}

    def keep_masks(_encoder: object, _inputs: object, output: "BaseModelOutput") -> None:
        output.last_hidden_state = output.last_hidden_state[at_masks].unsqueeze(1)

    with hub.quiet(), torch.inference_mode():
        if not masks_only:
            return model(**arguments).logits[at_masks]
        with model.base_model.register_forward_hook(keep_masks):
            return model(**arguments).logits.squeeze(1)
