/* rg-garbage-hints.h: carries what is known of each region's garbage across a restart, in the file garbage.hints.
 *
 * A region without a valid hint is read once to find out. So the file only saves work, and may be missing, stale or
 * damaged: a hint is valid only while the region's files and its table's retention rules are what they were.
 * Threads: only while no other thread uses the catalog. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"

void rg_garbage_hints_load(const RgDataDir *data_dir, RgCatalog *catalog);

/* Also closes the regions, so that their files change no more. */
void rg_garbage_hints_save(const RgDataDir *data_dir, RgCatalog *catalog);
