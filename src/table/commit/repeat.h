/* What the keys of a transaction's writes mean for its commit, once others have committed. */
#ifndef BG_TABLE_COMMIT_REPEAT_H
#define BG_TABLE_COMMIT_REPEAT_H

#include "table/commit/transaction.h"

/* Whether it writes something, and only under keys, so that running it again is harmless. */
bool bg_transaction_is_keyed(const bergy_transaction *transaction);

/* Whether it is keyed, and `latest` has every one of its keys. */
BG_NODISCARD bergy_status bg_transaction_is_repeat(const bergy_transaction *transaction,
                                                   const struct bg_metadata *latest, bool *out,
                                                   bergy_error *err);

/* BERGY_CONFLICT unless the change's key is as used, or as unused, as when the step was made. */
BG_NODISCARD bergy_status bg_check_key_unchanged(const struct bg_change *change,
                                                 const struct bg_metadata *now, bergy_error *err);

#endif
