/* rg-thrift2.h: service THBaseService of thrift/hbase2.thrift. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

extern const RgService rg_thrift2_service;

G_END_DECLS
