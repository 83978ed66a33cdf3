#include "journeys/path.h"

extern "C" {
#include <lib/stringinfo.h>
}

namespace feature_ext::journeys {
namespace {

constexpr size_t longest_path = 100;

[[noreturn]] void fail_syntax(const char *path) {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("field \"%s\" is malformed", path),
        errhint("Join names with dots, and put [] after each array. Put a name that has a dot or a bracket "
                "in double quotes."));
}

const char *take_name(std::string_view &rest, const char *path) {
    if (!rest.starts_with('"')) {
        const std::string_view name = rest.substr(0, rest.find_first_of(".["));
        rest.remove_prefix(name.size());
        return pnstrdup(name.data(), name.size());
    }
    StringInfo name = makeStringInfo();
    while (rest.starts_with('"')) {
        const size_t end = rest.find('"', 1);
        if (end == std::string_view::npos)
            fail_syntax(path);
        // A doubled quote stands for one.
        appendBinaryStringInfo(name, rest.data() + 1,
                               static_cast<int>(end - (rest.substr(end).starts_with("\"\"") ? 0 : 1)));
        rest.remove_prefix(end + 1);
    }
    return name->data;
}

} // namespace

Vector<const char *> parse_path(const char *path) {
    Vector<const char *> parts;
    for (std::string_view rest = path;; rest.remove_prefix(1)) {
        if (*parts.emplace_back(take_name(rest, path)) == '\0')
            fail_syntax(path);
        for (; rest.starts_with("[]"); rest.remove_prefix(2))
            parts.push_back(nullptr);
        if (parts.size() > longest_path)
            ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                    errmsg("a field cannot have more than %zu parts", longest_path));
        if (rest.empty())
            return parts;
        if (!rest.starts_with('.'))
            fail_syntax(path);
    }
}

} // namespace feature_ext::journeys
