/* Keeping inputs by their locations. Once the limit is reached, no more are kept. */
#include "io/kept.h"

#define MAX_BYTES (16 * BG_MIB)

static struct bg_input *find(struct bg_kept_inputs *kept, const char *location)
{
    pthread_mutex_lock(&kept->lock);
    size_t number = bg_keyset_find(&kept->locations, bg_str_c(location));
    struct bg_input *input =
        number < BG_BUF_COUNT(&kept->inputs, struct bg_input *)
            ? bg_input_retain(BG_BUF_ITEMS(&kept->inputs, struct bg_input *)[number])
            : NULL;
    pthread_mutex_unlock(&kept->lock);
    return input;
}

/* If memory is short, the file is simply read again. */
static void keep(struct bg_kept_inputs *kept, const char *location, struct bg_input *input)
{
    size_t number = 0;

    pthread_mutex_lock(&kept->lock);
    if (kept->bytes < MAX_BYTES && bg_buf_reserve(&kept->inputs, sizeof input) &&
        bg_keyset_add(&kept->locations, bg_str_c(location), &number, NULL) == BERGY_OK &&
        number == BG_BUF_COUNT(&kept->inputs, struct bg_input *)) {
        bg_buf_append(&kept->inputs, (const void *)&input, sizeof input);
        kept->bytes += bg_input_size(bg_input_retain(input));
    }
    pthread_mutex_unlock(&kept->lock);
}

bergy_status bg_kept_open(struct bg_kept_inputs *kept, bergy_io *io, const char *location,
                          struct bg_input **out, bergy_error *err)
{
    *out = kept != NULL ? find(kept, location) : NULL;
    if (*out != NULL) {
        return BERGY_OK;
    }
    bergy_status rc = bg_input_open(io, location, out, err);
    if (rc == BERGY_OK && kept != NULL && bg_input_is_fetched(*out)) {
        keep(kept, location, *out);
    }
    return rc;
}

void bg_kept_dispose(struct bg_kept_inputs *kept)
{
    for (size_t i = 0; i < BG_BUF_COUNT(&kept->inputs, struct bg_input *); i++) {
        bg_input_close(BG_BUF_ITEMS(&kept->inputs, struct bg_input *)[i]);
    }
    bg_buf_dispose(&kept->inputs);
    bg_keyset_dispose(&kept->locations);
    pthread_mutex_destroy(&kept->lock);
}
