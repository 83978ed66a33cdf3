// Makes views match their definitions, which that also checks.
#pragma once

#include "journeys/catalog/dataview.h"

namespace feature_ext::journeys {

void save_dataview(const DataView &dataview);

// Locks a connection that the user owns, and its data views, for save_connection.
Connection connection_to_change(const char *name);

// Its data views follow.
void save_connection(Connection connection);

} // namespace feature_ext::journeys
