// A block that a client sends as a statement. The dialect turns it into a DO whose language is a wrapper's
// label, and a utility hook runs that.
#pragma once

namespace feature_ext::templates {

void install_hooks();

} // namespace feature_ext::templates
