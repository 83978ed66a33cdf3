// The definitions that are stored as views: feature views and services, connections and data views.
#pragma once

#include "definitions/definition.h"

namespace feature_ext::definitions {

// Which names a definition uses for its tables. A tool that rebuilds a table renames the old one before it
// drops it, so only the name that the definition was written with leads to the new one.
enum class TableNaming { present, as_written };

// Nothing if the view holds no definition.
std::optional<Kind> kind_of_view(Oid view);

// With TableNaming::as_written it locks nothing but the view, so that it adds no wait to a DROP.
Definition definition_of_view(Oid view, Kind kind, TableNaming naming);

} // namespace feature_ext::definitions
