"""Masks and images of vessels whose geometry is known. Places are x + iy."""

import numpy as np

from angiometry.simulation.detector import expose
from angiometry.simulation.vessels import Vessel, cast_shadow

SHAPE = (320, 320)


def vessel(*corners, diameter):
    """Straight stretches through the corners. Several diameters are spread evenly along them."""
    corners = np.asarray(corners, complex)
    way = np.append(0, np.abs(np.diff(corners)).cumsum())
    steps = np.linspace(0, way[-1], round(way[-1]) + 1)
    places = np.interp(steps, way, corners)
    diameters = np.atleast_1d(diameter)
    radii = np.interp(steps, np.linspace(0, way[-1], len(diameters)), diameters) / 2
    return Vessel(np.column_stack([places.real, places.imag]), radii)


def mask_of(*vessels, shape=SHAPE):
    return cast_shadow(vessels, shape).coverage > 0.5


def image_of(*vessels, shape=SHAPE, attenuation=0.035, seed=0):
    thickness = sum(cast_shadow([one], shape).thickness for one in vessels)
    return expose(np.random.default_rng(seed), np.exp(-attenuation * thickness), photons=5000)
