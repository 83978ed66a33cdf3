// The standard headers that nearly every file needs. The build precompiles them.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
