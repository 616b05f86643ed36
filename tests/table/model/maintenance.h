/* Maintenance, which commits on its own and must change no row of any snapshot that is kept. */
#ifndef MODEL_MAINTENANCE_H
#define MODEL_MAINTENANCE_H

#include "table/model/generator.h"

struct model_compaction {
    bergy_compaction *plan;
    enum model_ref branch;
};

struct model_compaction plan_compaction(const struct model *model);

/* Runs and frees it. Only a stale one may conflict. */
void finish_compaction(struct model_compaction compaction, struct model *model, bool is_stale,
                       struct run_counts *counts);

/* Compacts, or rewrites deletes or manifests. */
void rewrite_something(struct model *model, struct run_counts *counts);

/* Checks how a cleanup ended. Only one that `may_be` is refused, and it names a way out. */
bool was_refused(bergy_status status, bool may_be, struct run_counts *counts);

void expire_some(struct model *model, struct run_counts *counts);

/* Writes every branch's files anew, and expires all but the refs' heads. */
void shed_old_files(struct model *model, struct run_counts *counts);

/* Of any age, so no transaction may be open. Returns false if it was refused. */
bool remove_orphans(const struct model *model, struct run_counts *counts);

/* With no transaction open: verifies, expires and removes orphans. */
void clean_up(struct model *model, struct run_counts *counts);

#endif
