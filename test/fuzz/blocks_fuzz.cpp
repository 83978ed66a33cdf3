// Outlines any text, and checks that its parts lie in order inside it, and that the relay would cut a block
// where the interpreter ends it.
#include "dialect/blocks.h"

#include <cassert>
#include <string>

namespace {

using namespace feature_ext::dialect;

// Returns the end of the last part.
const char *check_steps(const Steps &steps, const char *reached, int depth) {
    assert(steps.empty() || depth <= deepest_block_nesting);
    for (const Step &step : steps) {
        const bool nests = step.kind == Step::Kind::block || step.kind == Step::Kind::choice;
        assert(nests == step.text.empty() || step.kind == Step::Kind::branch);
        for (const std::string_view part : {step.variable, step.text}) {
            assert(part.empty() || part.begin() >= reached);
            reached = part.empty() ? reached : part.end();
        }
        reached = check_steps(step.body, reached, depth + (nests ? 1 : 0));
        reached = check_steps(step.handler, reached, depth + 1);
    }
    return reached;
}

void check(std::string_view text, bool standard_strings) {
    const Outline outline = outline_script(text, standard_strings);
    if (outline.fault) {
        assert(outline.fault->token.begin() >= text.begin() && outline.fault->token.end() <= text.end());
        assert(!starts_block(text) || block_size(text, standard_strings) <= text.size());
        return;
    }
    assert(outline.content.begin() >= text.begin() && outline.content.end() <= text.end());
    assert(check_steps(outline.steps, outline.content.begin(), 0) <= outline.content.end());
    for (const auto &marks : {outline.comments, outline.inclusions}) {
        const char *reached = text.begin();
        for (const std::string_view mark : marks) {
            assert(mark.starts_with('#') && mark.begin() >= reached && mark.end() <= text.end());
            reached = mark.end();
        }
    }
    if (starts_block(text)) {
        assert(outline.steps.front().kind == Step::Kind::block);
        const size_t size = block_size(text, standard_strings);
        assert(check_steps({outline.steps.front()}, text.begin(), 0) <= text.begin() + size);
        assert(outline.steps.size() == 1 || text[size] == ';');
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string text(reinterpret_cast<const char *>(data), size);
    for (const bool standard_strings : {true, false}) {
        check(text, standard_strings);
        check("$$BEGIN " + text + " END$$", standard_strings);
    }
    return 0;
}
