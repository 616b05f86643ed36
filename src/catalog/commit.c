/* Committing and registering: by the back end itself, or for it through the metastore protocol. */
#include "catalog/metastore.h"
#include "io/location.h"
#include "metadata/locate.h"

static bergy_status accept_reply(bergy_catalog *catalog, bergy_table_reply *reply,
                                 struct bg_table_state *out, bergy_error *err)
{
    bergy_error cause;

    if (bg_reply_to_state(catalog, reply, NULL, out, &cause) == BERGY_OK) {
        return BERGY_OK;
    }
    return bg_fail_unreadable_result(&cause, err);
}

static bergy_status send_commit(bergy_catalog *catalog, bergy_identifier name, bool creates,
                                struct bg_str requirements, struct bg_str updates,
                                struct bg_table_state *out, bergy_error *err)
{
    struct bg_buf texts = { 0 };
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc;

    bg_list_to_array(&texts, requirements);
    bg_buf_append_byte(&texts, '\0');
    size_t updates_start = texts.len;
    bg_list_to_array(&texts, updates);
    bg_buf_append_byte(&texts, '\0');
    BG_TRY(bg_buf_status(&texts, err));
    const char *text = (const char *)texts.data;
    rc = BG_CALL(catalog, commit_table, &cause, name, text, text + updates_start, &reply);
    rc = creates && rc == BERGY_CONFLICT ? BERGY_EXISTS : rc;
    BG_TRY(bg_catalog_explain(catalog, rc, &cause, BG_TABLE_NAME, name, err));
    BG_TRY(accept_reply(catalog, &reply, out, err));
done:
    bg_reply_dispose(&reply);
    bg_buf_dispose(&texts);
    return rc;
}

bergy_status bg_catalog_commit(bergy_catalog *catalog, bergy_identifier name,
                               const struct bg_metadata *known, struct bg_str requirements,
                               struct bg_str updates, struct bg_table_state *out, bergy_error *err)
{
    bool creates = false;
    bergy_status rc;

    *out = (struct bg_table_state){ 0 };
    BG_TRY(bg_identifier_check(name, 1, err));
    BG_TRY(bg_requirements_create(requirements, &creates, err));
    if (catalog->backend.commit_table == NULL && catalog->backend.swap_table != NULL) {
        rc = bg_metastore_commit(catalog, name, known, creates, requirements, updates, out, err);
    } else {
        rc = send_commit(catalog, name, creates, requirements, updates, out, err);
    }
done:
    return rc;
}

bergy_status bg_catalog_register(bergy_catalog *catalog, bergy_identifier name,
                                 const char *metadata_location, struct bg_table_state *out,
                                 bergy_error *err)
{
    struct bg_buf absolute = { 0 };
    struct bg_buf file = { 0 };
    bergy_table_reply reply = { 0 };
    bergy_error cause;
    bergy_status rc;

    *out = (struct bg_table_state){ 0 };
    BG_TRY(bg_identifier_check(name, 1, err));
    BG_TRY(bg_location_absolute(metadata_location, &absolute, err));
    const char *location = bg_buf_text(&absolute);
    BG_TRY(bg_buf_status(&absolute, err));
    BG_TRY(bg_metadata_locate(catalog->io, location, &file, err));
    location = bg_buf_text(&file);
    BG_TRY(bg_buf_status(&file, err));
    if (catalog->backend.register_table == NULL) {
        rc = bg_metastore_register(catalog, name, location, out, err);
        goto done;
    }
    rc = BG_CALL(catalog, register_table, &cause, name, location, &reply);
    BG_TRY(bg_catalog_explain(catalog, rc, &cause, BG_TABLE_NAME, name, err));
    BG_TRY(accept_reply(catalog, &reply, out, err));
done:
    bg_reply_dispose(&reply);
    bg_buf_dispose(&file);
    bg_buf_dispose(&absolute);
    return rc;
}
