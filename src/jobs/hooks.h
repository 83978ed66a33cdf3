// What jobs need done when the library is loaded.
#pragma once

namespace feature_ext::jobs {

void install_hooks();

} // namespace feature_ext::jobs
