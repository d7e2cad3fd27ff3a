"""The layers. Each holds its settings and parameters, and calls ops of the engine."""

from torch._lazy import offer


def _ranks(*stems: str) -> str:
    return "".join(f" {stem}{rank}d " for stem in stems for rank in (1, 2, 3))


NAMES_BY_FILE = {
    "_sync_batchnorm": "SyncBatchNorm",
    "activation": """CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU
        LogSigmoid LogSoftmax Mish PReLU ReLU ReLU6 SELU SiLU Sigmoid Softmax Softmax2d
        Softmin Softplus Softshrink Softsign Tanh Tanhshrink Threshold""",
    "attention": "MultiheadAttention",
    "batchnorm": _ranks("BatchNorm"),
    "container": "ModuleDict ModuleList ParameterDict ParameterList Sequential",
    "conv": _ranks("Conv", "ConvTranspose"),
    "distance": "CosineSimilarity PairwiseDistance",
    "dropout": "AlphaDropout Dropout" + _ranks("Dropout"),
    "flatten": "Flatten Unflatten",
    "fold": "Fold Unfold",
    "instancenorm": _ranks("InstanceNorm"),
    "lazy": "LazyLinear"
    + _ranks("LazyBatchNorm", "LazyConv", "LazyConvTranspose", "LazyInstanceNorm"),
    "linear": "Bilinear Identity Linear",
    "loss": """BCELoss BCEWithLogitsLoss CosineEmbeddingLoss CrossEntropyLoss GaussianNLLLoss
        HingeEmbeddingLoss HuberLoss KLDivLoss L1Loss MSELoss MarginRankingLoss
        MultiLabelSoftMarginLoss NLLLoss PoissonNLLLoss SmoothL1Loss SoftMarginLoss
        TripletMarginLoss""",
    "module": "Module",
    "normalization": "GroupNorm LayerNorm RMSNorm",
    "padding": _ranks("CircularPad", "ConstantPad", "ReflectionPad", "ReplicationPad", "ZeroPad"),
    "pixelshuffle": "PixelShuffle PixelUnshuffle",
    "pooling": _ranks("AdaptiveAvgPool", "AdaptiveMaxPool", "AvgPool", "MaxPool", "MaxUnpool"),
    "rnn": "GRU GRUCell LSTM LSTMCell RNN RNNBase RNNCell RNNCellBase",
    "sparse": "Embedding EmbeddingBag",
    "transformer": """Transformer TransformerDecoder TransformerDecoderLayer TransformerEncoder
        TransformerEncoderLayer""",
    "upsampling": "Upsample UpsamplingBilinear2d UpsamplingNearest2d",
}

offer(__name__, NAMES_BY_FILE)
