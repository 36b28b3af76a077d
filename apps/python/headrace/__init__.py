"""NumPy-style programs over arrays of any size, on a GPU or on CPU cores."""

from . import _core, _libraries
from . import fft as fft  # type: ignore[attr-defined]
from . import imaging as imaging  # type: ignore[attr-defined]
from . import linalg as linalg  # type: ignore[attr-defined]
from . import ndimage as ndimage  # type: ignore[attr-defined]
from . import random as random  # type: ignore[attr-defined]
from . import signal as signal  # type: ignore[attr-defined]
from ._array import Array as Array
from ._array import asarray as asarray
from ._array import from_dlpack as from_dlpack
from ._core import Error as Error
from ._core import InputError as InputError
from ._core import ProgramError as ProgramError
from ._core import ResourceError as ResourceError
from ._files import Entry as Entry
from ._files import copy_file as copy_file
from ._files import group_attributes as group_attributes
from ._files import ls as ls
from ._files import open as open
from ._files import open_dataset as open_dataset
from ._functions import *  # noqa: F403
from ._jobs import Item as Item
from ._jobs import run_job as run_job
from ._kernels import Function as Function
from ._kernels import map_tiles as map_tiles
from ._options import options as options
from ._runs import Output as Output
from ._runs import Report as Report
from ._runs import compute as compute
from ._runs import explain as explain
from ._runs import save as save
from ._tiles import Tile as Tile
from ._view import Picture as Picture
from ._view import view as view

# These come last, since some take the place of generated ones.
# isort: split
from ._einsum import einsum as einsum
from ._gufuncs import apply_along_axis as apply_along_axis
from ._numpy import *  # noqa: F403
from ._standard import *  # noqa: F403
from ._standard import __array_api_version__ as __array_api_version__
from ._standard import __array_namespace_info__ as __array_namespace_info__

__version__ = _core.version()
_libraries.announce()
