/* Looking for a catalog's database or folder. */
#include "api/catalog_exists.h"

#include "catalog/copies.h"
#include "io/io.h"

bergy_status bg_check_catalog_exists(bergy_catalog *catalog, bergy_error *err)
{
    const struct bg_site *site = bg_catalog_site(catalog);
    bool is_hadoop = strcmp(site->address, BG_HADOOP_ADDRESS) == 0;
    const char *home = is_hadoop ? site->warehouse : site->folder != NULL ? site->address : NULL;
    bool exists = true;
    bergy_status rc = home != NULL
                          ? bg_io_holds_anything(bergy_catalog_io(catalog), home, &exists, err)
                          : BERGY_OK;

    return rc == BERGY_OK && !exists
               ? bg_fail(err, BERGY_NOT_FOUND, "there is no catalog at %s", home)
               : rc;
}
