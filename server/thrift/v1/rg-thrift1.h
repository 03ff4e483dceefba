/* rg-thrift1.h: service Hbase of thrift/hbase1.thrift. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

extern const RgService rg_thrift1_service;

G_END_DECLS
