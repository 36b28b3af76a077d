"""scikit-image's functions, and plain forms of the imaging functions that are Headrace's own."""

import numpy as np
from scipy import ndimage
from skimage import feature, filters, measure, morphology, registration, restoration, transform


def affine_transform(x, matrix, offset=0.0, output_shape=None, **options):
    if np.ndim(matrix) < 3:
        return ndimage.affine_transform(x, matrix, offset, output_shape, **options)
    offsets = np.broadcast_to(offset, (len(x), x.ndim - 1))
    frames = zip(x, matrix, offsets, strict=True)
    return np.stack([ndimage.affine_transform(*each, output_shape, **options) for each in frames])


def shift(x, by, **options):
    if np.ndim(by) < 2:
        return ndimage.shift(x, by, **options)
    return np.stack([ndimage.shift(*each, **options) for each in zip(x, by, strict=True)])


def fbp(projections, angles, center=None, filter="ramp", method=None):
    size = projections.shape[2]
    moved = np.roll(projections, 0 if center is None else size // 2 - center, 2)
    rows = moved.transpose(1, 2, 0).astype("f8")
    return np.float32([transform.iradon(row, np.degrees(angles), size, filter) for row in rows])


def project(volume, angles):
    slices = [transform.radon(each.astype("f8"), np.degrees(angles)).T for each in volume]
    return np.stack(slices, 1).astype("f4")


def richardson_lucy(image, psf, num_iter=50, clip=False, **options):
    return restoration.richardson_lucy(image, psf, num_iter, clip, **options)


def phase_cross_correlation(reference, moving, **options):
    if moving.ndim == reference.ndim:
        return registration.phase_cross_correlation(reference, moving, **options)
    each = [phase_cross_correlation(reference, frame, **options) for frame in moving]
    return [np.array(column) for column in zip(*each, strict=True)]


IMAGING = {
    function.__name__: function
    for function in (
        affine_transform,
        shift,
        fbp,
        project,
        richardson_lucy,
        phase_cross_correlation,
        feature.match_descriptors,
        filters.threshold_otsu,
        measure.regionprops_table,
        morphology.remove_small_objects,
        transform.downscale_local_mean,
    )
}
