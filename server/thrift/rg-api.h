/* rg-api.h: HBase's two Thrift APIs. A port that is fixed to one of them has it as its listener's tag. */
#pragma once

typedef enum { RG_API_ANY, RG_API_THRIFT1, RG_API_THRIFT2 } RgApi;
