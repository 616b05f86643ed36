/** bergy: Apache Iceberg in C. This header brings in the whole API but for `bergy/sys/`. */
#ifndef BERGY_H
#define BERGY_H

#include "bergy/arrow.h"
#include "bergy/catalog.h"
#include "bergy/cleanup.h"
#include "bergy/commit.h"
#include "bergy/common.h"
#include "bergy/compact.h"
#include "bergy/copy.h"
#include "bergy/data_file.h"
#include "bergy/evolve.h"
#include "bergy/expr.h"
#include "bergy/files.h"
#include "bergy/filter.h"
#include "bergy/health.h"
#include "bergy/inspect.h"
#include "bergy/io.h"
#include "bergy/lake.h"
#include "bergy/merge.h"
#include "bergy/refs.h"
#include "bergy/scan.h"
#include "bergy/schema.h"
#include "bergy/spec.h"
#include "bergy/table.h"
#include "bergy/task.h"
#include "bergy/text.h"
#include "bergy/transaction.h"
#include "bergy/value.h"
#include "bergy/view.h"

#endif
