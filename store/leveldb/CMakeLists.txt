# The layers, lowest first: disk/, wal/, engine/, rows/, region/, catalog/, feed/, maintenance/, and the RgStore
# methods in this directory. Each includes only those before it. offline/ builds on catalog/, and nothing includes it.
rg_add_library(rg_leveldb PUBLIC rg_model PRIVATE rg_maintenance)
rg_add_subdirectories()
