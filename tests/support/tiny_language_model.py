"""A language model with random weights and a vocabulary small enough to enumerate."""

from tests.support.dependencies import require_dependency

# が寝 and た猫 cross bunsetsu boundaries, and 犬 exists only as three bytes.
PIECES = [
    "猫",
    "が",
    "寝",
    "た",
    "。",
    "が寝",
    "た猫",
    "寝た",
    "▁",
    "a",
    "b",
    "▁a",
    "▁b",
    "ab",
    "<0xE7>",
    "<0x8A>",
    "<0xAC>",
]


def write_tiny_model(directory, seed=0, max_length=64):
    require_dependency("transformers")
    import tokenizers
    import torch
    import transformers

    vocabulary = [
        ("</s>", 0.0),
        ("<unk>", 0.0),
        *((piece, -1 - index / 100) for index, piece in enumerate(PIECES)),
    ]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(vocabulary, unk_id=1, byte_fallback=True))
    tokenizer.normalizer = tokenizers.normalizers.Sequence(
        [tokenizers.normalizers.NFKC(), tokenizers.normalizers.Replace(" ", "▁")]
    )
    tokenizer.decoder = tokenizers.decoders.ByteFallback()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="</s>", unk_token="<unk>"
    ).save_pretrained(directory)
    torch.manual_seed(seed)
    config = transformers.GPT2Config(
        vocab_size=len(vocabulary),
        n_positions=max_length,
        n_embd=16,
        n_layer=1,
        n_head=2,
        initializer_range=0.3,
        bos_token_id=0,
        eos_token_id=0,
    )
    model = transformers.GPT2LMHeadModel(config).eval()
    model.save_pretrained(directory)
    return model, tokenizer
