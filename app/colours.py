"""Each kind of atom's colour, in the window and in plots."""

from voxsieve.dsp import Kind

# After Okabe and Ito's hues, which colour-blind people can tell apart.
KIND_COLOURS = {
    Kind.STOCK_SPEECH: "#56b4e9",
    Kind.MY_VOICE: "#1fc79a",
    Kind.STOCK_NOISE: "#e69f00",
    Kind.MY_NOISE: "#e08fbc",
    Kind.ADAPTIVE_NOISE: "#f0e442",
    Kind.LEARNED_VOICE: "#8f9bff",
    Kind.LEARNED_NOISE: "#f07850",
}
