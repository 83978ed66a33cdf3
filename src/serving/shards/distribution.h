// How the tables of a service lie on Citus's nodes. It can be served if all that a request reads is in the
// shards of one key, or in tables that have only one shard.
#pragma once

#include "serving/served_view.h"

namespace feature_ext::serving {

struct ServicePart;

struct Distribution {
    List *tables; // all that the service reads
    Oid anchor;   // the one among them whose shard says where a request goes
    // The field whose value chooses that shard, as the view `key_part` has it. Null if there is only one.
    const RequestField *key;
    const ServicePart *key_part;
};

// All tables that the parts read, directly or through views.
List *tables_of(std::span<const ServicePart> parts);

// Works out how requests are routed. Null if the service reads no Citus table. Raises an error if a request
// cannot be answered on one node.
const Distribution *find_distribution(std::span<const ServicePart> parts, const char *service);

} // namespace feature_ext::serving
