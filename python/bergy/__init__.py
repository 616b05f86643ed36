"""Apache Iceberg tables, under PyIceberg's names. Start from `bergy.catalog.load_catalog`."""

from bergy._alias import install_as_pyiceberg
from bergy._core import version as __version__
from bergy._resources import Progress, resources

__all__ = ["Progress", "__version__", "install_as_pyiceberg", "resources"]
