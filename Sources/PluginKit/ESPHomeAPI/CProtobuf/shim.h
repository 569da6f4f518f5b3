#include <protobuf-c/protobuf-c.h>
#include "../../../HubCore/Host/System/CLinux/on_demand.h"

#define HUBD_PROTOBUF(F) \
    F(protobuf_c_message_free_unpacked) F(protobuf_c_message_get_packed_size) F(protobuf_c_message_pack) \
    F(protobuf_c_message_unpack)
HUBD_ON_DEMAND(hubd_protobuf, "libprotobuf-c.so.1", HUBD_PROTOBUF)
