// The vocabulary that stands in for a model's.
#pragma once

#include "llama.h"

#include <string>

// Tokens 0 to 255 are the bytes.
constexpr llama_token END_TOKEN = 256;

const llama_vocab * byte_vocabulary();

// One more token, which stands for this text until the next call.
llama_token token_for(std::string text);
