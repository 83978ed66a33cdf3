// Lets serving's check for leaks look into the queries of derived datasets.
#pragma once

namespace feature_ext::datasets {

// Registers the function through which it does so. Call this when the library is loaded.
void register_with_leak_check();

} // namespace feature_ext::datasets
