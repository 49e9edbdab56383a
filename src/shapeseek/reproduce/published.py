"""Figures printed in the FLGE paper (Su et al. 2019), for AlexNet features and the ``flge`` convention."""

COLUMNS = ("NN", "FT", "ST", "F", "DCG", "ANMRR")

# Table 5. FLGE alone is shown only as a chart; its row is worked back from the gains in the text.
ETH = {
    "nn": (0.925, 0.698, 0.800, 0.608, 0.808, 0.184),
    "hausdorff": (0.950, 0.706, 0.828, 0.619, 0.826, 0.172),
    "avc": (0.813, 0.509, 0.690, 0.538, 0.637, 0.354),
    "ccfv": (0.950, 0.701, 0.810, 0.617, 0.826, 0.175),
    "wbgm": (0.938, 0.709, 0.816, 0.616, 0.837, 0.167),
    "mcg": (0.975, 0.691, 0.820, 0.621, 0.813, 0.185),
    "hgs": (0.950, 0.759, 0.834, 0.628, 0.875, 0.127),
    "flge-paper": (0.988, 0.769, 0.852, 0.639, 0.886, 0.118),
}
BASELINES = tuple(ETH)[:-1]
ETH_SEEDED_FT = dict(zip(BASELINES, (0.727, 0.730, 0.741, 0.724, 0.780, 0.747, 0.761), strict=True))
# Table 2, on one core at 3.3 GHz.
ETH_SECONDS = dict(zip(ETH, (3.5, 3.8, 5.7, 5.9, 12.9, 14.3, 18.8, 0.22), strict=True))
# Table 1.
MV_RED_ABLATION_FT = {"gi": 0.444, "gi+lm": 0.459, "gi+gr": 0.465, "flge": 0.481}
