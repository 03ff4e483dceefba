/* rg-admin-service.h: service Admin of thrift/admin.thrift. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

extern const RgService rg_admin_service;

G_END_DECLS
