"""Writes src/schema/projected_codes.h from the database that pyproj comes with."""

from itertools import groupby
from pathlib import Path

from pyproj import CRS
from pyproj.database import get_database_metadata, query_crs_info
from pyproj.enums import PJType

# EPSG gives new systems the free codes here, so a range must not span one.
IN_USE_NEXT = range(10000, 20000)
HEADER = """\
/*
 * Written by tools/projected_codes.py, from IOGP's EPSG dataset {epsg} and Esri's codes of {esri}.
 * Every system whose code lies in one of these ranges is projected.
 */
#ifndef BG_PROJECTED_CODES_H
#define BG_PROJECTED_CODES_H

#include <stdint.h>

static const int32_t PROJECTED_CODES[][2] = {{
{ranges}
}};

#endif
"""


def projected_by_code() -> dict[int, bool]:
    found = dict.fromkeys(IN_USE_NEXT, False)
    for authority in ("ESRI", "EPSG"):
        for info in query_crs_info(authority, allow_deprecated=True):
            if info.code.isdigit() and info.type != PJType.VERTICAL_CRS:
                is_compound = info.type == PJType.COMPOUND_CRS
                found[int(info.code)] = info.type == PJType.PROJECTED_CRS or (
                    is_compound and CRS.from_authority(authority, info.code).is_projected
                )
    return found


def main() -> None:
    projected = projected_by_code()
    runs = (list(run) for flag, run in groupby(sorted(projected), projected.get) if flag)
    text = HEADER.format(
        epsg=get_database_metadata("EPSG.VERSION"),
        esri=get_database_metadata("ESRI.VERSION"),
        ranges=" ".join(f"{{ {run[0]}, {run[-1]} }}," for run in runs),
    )
    (Path(__file__).parents[1] / "src/schema/projected_codes.h").write_text(text)


if __name__ == "__main__":
    main()
