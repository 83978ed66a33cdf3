// The database's values for the variables of template tags.
#pragma once

#include <array>
#include <string_view>

namespace feature_ext::templates {

// The names of the properties, in the order of set_property's arguments.
inline constexpr std::array<std::string_view, 4> property_names{"trackingId", "clientId", "vertical",
                                                                "namespace"};

// The value of a property, or an empty string if it is not set.
const char *property(std::string_view name);

// Whether the character is a letter, a digit or an underscore.
bool is_name_character(char character);

} // namespace feature_ext::templates
