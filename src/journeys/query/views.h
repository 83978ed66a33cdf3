// The queries of the views that connections and data views are. Writing one checks the definition.
#pragma once

#include "journeys/catalog/dataview.h"

namespace feature_ext::journeys {

const char *connection_query(const Connection &connection);
const char *dataview_query(const DataView &dataview);

// Raises an error unless the filter suits the data view.
void check_filter(const DataView &dataview, const Json &filter);
// Names a setting, component or filter of the data view that needs this component, or gives null.
const char *user_of_component(const DataView &dataview, const char *id);

} // namespace feature_ext::journeys
