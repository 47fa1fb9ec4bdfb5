"""Small drawn data sets, for the tests of training and of evaluation."""

import numpy as np

from angiometry.io.images import png_bytes
from angiometry.simulation import scenes


def drawn_pair(seed, side=128):
    rng = np.random.default_rng(seed)
    figure = scenes.draw_tree(rng, side)
    while not 0.03 < np.mean(figure.coverage > 0.5) < 0.3:
        figure = scenes.draw_tree(rng, side)
    light = scenes.plain_backdrop(rng, side) * scenes.filled(rng, figure, 0.8)
    return scenes.photograph(rng, light, 2000), figure.coverage > 0.5


def save_pictures(folder, pictures):
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        (folder / f"{name}.png").write_bytes(png_bytes(picture))
    return folder


def save_set(folder, patients=6, side=128, relabel=lambda mask: mask):
    """Two images for each patient. Returns the masks by name."""
    pairs = {f"p{n // 2}_{n % 2}": drawn_pair(n, side) for n in range(2 * patients)}
    masks = {name: relabel(mask) for name, (_, mask) in pairs.items()}
    save_pictures(folder / "images", {name: image for name, (image, _) in pairs.items()})
    save_pictures(folder / "masks", masks)
    return masks
