// What the parser and the grammar ask of the rest of llama.cpp, which is not built.

#include "no_model.h"

#include "llama-vocab.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct llama_vocab::impl {};
llama_vocab::llama_vocab() = default;
llama_vocab::~llama_vocab() = default;

static std::vector<std::string> pieces = [] {
    std::vector<std::string> all(END_TOKEN + 2);
    for (int byte = 0; byte < END_TOKEN; byte++) {
        all[byte] = std::string(1, char(byte));
    }
    return all;
}();

const llama_vocab * byte_vocabulary() {
    static const llama_vocab vocabulary;
    return &vocabulary;
}

llama_token token_for(std::string text) {
    pieces.back() = std::move(text);
    return pieces.size() - 1;
}

const std::string & llama_vocab::token_to_piece(llama_token token) const { return pieces.at(token); }

bool llama_vocab::is_eog(llama_token token) const { return token == END_TOKEN; }

llama_sampler * llama_sampler_init(llama_sampler_i * iface, llama_sampler_context_t ctx) {
    return new llama_sampler{iface, ctx};
}

void ggml_log_set(ggml_log_callback, void *) {}

void ggml_abort(const char * file, int line, const char * format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    abort();
}

// These lie on paths that only a loaded model takes.
#define NEEDS_A_MODEL { GGML_ABORT("%s needs a model", __func__); }

int32_t llama_vocab::tokenize(const char *, int32_t, llama_token *, int32_t, bool, bool) const NEEDS_A_MODEL
int32_t llama_token_to_piece(const llama_vocab *, llama_token, char *, int32_t, int32_t, bool) NEEDS_A_MODEL
int32_t llama_chat_apply_template(const char *, const llama_chat_message *, size_t, bool, char *, int32_t) NEEDS_A_MODEL
const char * llama_model_chat_template(const llama_model *, const char *) NEEDS_A_MODEL
const llama_vocab * llama_model_get_vocab(const llama_model *) NEEDS_A_MODEL
llama_token llama_vocab_bos(const llama_vocab *) NEEDS_A_MODEL
llama_token llama_vocab_eos(const llama_vocab *) NEEDS_A_MODEL
bool llama_vocab_get_add_bos(const llama_vocab *) NEEDS_A_MODEL
bool llama_vocab_get_add_eos(const llama_vocab *) NEEDS_A_MODEL
