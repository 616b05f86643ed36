"""Where a table's new files go."""

from bergy import _core
from bergy.table.properties import TableProperties
from bergy.typedef import Properties, as_properties

__all__ = ["LocationProvider", "load_location_provider"]

_OWN_CLASS = TableProperties.WRITE_PY_LOCATION_PROVIDER_IMPL


class LocationProvider:
    """Tells what the library would choose. A subclass does not change that."""

    def __init__(self, table_location: str, table_properties: Properties) -> None:
        self.table_location = table_location
        self.table_properties = as_properties(table_properties)

    def new_data_location(self, data_file_name: str) -> str:
        """The location for a data file of this name, which may start with partition folders."""
        return _core.data_location(self.table_location, self.table_properties, data_file_name)

    def new_metadata_location(self, metadata_file_name: str) -> str:
        """The location for a manifest or another metadata file of this name."""
        return (
            _core.metadata_folder(self.table_location, self.table_properties) + metadata_file_name
        )


def load_location_provider(table_location: str, table_properties: Properties) -> LocationProvider:
    """The provider of a table with this location and these properties."""
    if _OWN_CLASS in table_properties:
        raise ValueError(
            f"bergy cannot use the class that {_OWN_CLASS} names: its files go where "
            "write.data.path and write.object-storage.enabled say"
        )
    return LocationProvider(table_location, table_properties)
