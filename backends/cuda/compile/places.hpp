#pragma once

#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"

namespace lockstep::cuda {

struct FoundToolkit {
  std::string folder;
  Version version = 0;              // 0 if the folder holds nothing that tells
  std::vector<std::string> places;  // each way in which the search came to it: "CUDA_HOME", "PATH"
};

// The toolkits of `toolkit_folders`, in its order, and any folder that was named as one and is none.
std::vector<FoundToolkit> find_toolkits(const std::string& toolkit);

}  // namespace lockstep::cuda
