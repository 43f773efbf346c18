"""Run a causal language model of transformers over texts. Importing this module imports torch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
import transformers

from yomiato.core.errors import Location, YomiatoError
from yomiato.core.progress import show_progress
from yomiato.stimuli.surprisal.prefixes import PrefixScorer, TextScores
from yomiato.stimuli.surprisal.vocabulary import read_vocabulary

MAX_BATCH_LOGITS = 30_000_000
"""Bounds the memory of a batch of several windows, at 4 bytes for each of its tokens times the vocabulary."""


class Window(NamedTuple):
    """The model reads the tokens from `context_start`, and predicts those from `start` up to `end`."""

    scorer: PrefixScorer
    context_start: int
    start: int
    end: int


class LanguageModel:
    """A causal model and its tokenizer, from a directory or the Hugging Face hub. Remote code is never run."""

    def __init__(self, name: str, revision: str | None) -> None:
        options = {"revision": revision, "trust_remote_code": False}
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
            self._model, loading = transformers.AutoModelForCausalLM.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **options
            )
        except Exception as error:  # transformers raises a dozen types, for the network and for each file.
            message = (
                f"the model cannot be loaded ({str(error).strip().splitlines()[0]}). Name a causal language model "
                "on the Hugging Face hub or its directory, and check the internet connection."
            )
            raise YomiatoError(message, "unloadable-model", Location(name=name)) from error
        config, tokenizer = self._model.config.get_text_config(), self._tokenizer
        self._start_token = (
            tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        )
        if loading["missing_keys"] or tokenizer.eos_token_id is None or not self._is_causal():
            message = (
                "this is not a causal language model. Name one that predicts the next token, such as GPT-2."
            )
            raise YomiatoError(message, "unloadable-model", Location(name=name))
        self._max_length = getattr(config, "max_position_embeddings", None)
        self._vocabulary = read_vocabulary(tokenizer, config.vocab_size)

    def score_texts(self, texts: Sequence[str], context_tokens: int) -> list[TextScores]:
        """Score each text. A prediction sees at most `context_tokens`, and in a long text at least half as many."""
        encodings = self._tokenizer(
            list(texts), add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        scorers = [
            PrefixScorer(text, tokens, self._vocabulary, self._tokenizer.eos_token_id)
            for text, tokens in zip(texts, encodings["input_ids"], strict=True)
        ]
        length = min(context_tokens, self._max_length - 1) if self._max_length else context_tokens
        # Texts of similar length need little padding. A text's windows stay in order.
        by_length = sorted(scorers, key=lambda scorer: len(scorer.tokens))
        windows = [window for scorer in by_length for window in _iter_windows(scorer, length)]
        for batch in show_progress(list(self._iter_batches(windows)), "Computing surprisal"):
            self._score_batch(batch)
        return [scorer.compute_scores() for scorer in scorers]

    def _iter_batches(self, windows: list[Window]) -> Iterator[list[Window]]:
        batch: list[Window] = []
        max_tokens, width = MAX_BATCH_LOGITS // len(self._vocabulary.token_bytes), 0
        for window in windows:
            width = max(width, window.end - window.context_start)
            if batch and width * (len(batch) + 1) > max_tokens:
                yield batch
                batch, width = [], window.end - window.context_start
            batch.append(window)
        yield batch

    def _score_batch(self, batch: list[Window]) -> None:
        sequences = [
            torch.tensor([self._start_token, *window.scorer.tokens[window.context_start : window.end - 1]])
            for window in batch
        ]
        # The model is causal, so padding on the right needs no mask.
        logits = self._compute_logits(torch.nn.utils.rnn.pad_sequence(sequences, batch_first=True))
        for (scorer, context_start, start, end), window_logits in zip(batch, logits, strict=True):
            log_probabilities = window_logits[start - context_start : end - context_start].log_softmax(-1)
            probabilities = log_probabilities.exp()
            entropies = -torch.linalg.vecdot(probabilities, log_probabilities.clamp_(min=-1e4))
            for index, row, entropy in zip(
                range(start, end), probabilities.numpy(), entropies.tolist(), strict=True
            ):
                scorer.add_distribution(index, row, entropy)

    def _compute_logits(self, tokens: torch.Tensor) -> torch.Tensor:
        with torch.inference_mode():
            return self._model(tokens, attention_mask=torch.ones_like(tokens), use_cache=False).logits

    def _is_causal(self) -> bool:
        """Test that a prediction ignores later tokens, since transformers also loads BERT as a causal model."""
        first, second = self._compute_logits(torch.tensor([[1, 2], [1, 3]]))[:, 0]
        return torch.allclose(first, second, atol=1e-3)


def _iter_windows(scorer: PrefixScorer, length: int) -> Iterator[Window]:
    """Cover each token, and the position after the last one."""
    count = len(scorer.tokens) + 1
    start, end = 0, min(length + 1, count)
    while start < count:
        yield Window(scorer, max(end - 1 - length, 0), start, end)
        start, end = end, min(end + (length + 1) // 2, count)
