// Prints LLVM's features and processors for the triple on the command line, in lines of three kinds:
//
//   feature NAME IMPLIED...
//   processor NAME FEATURE...
//   tuning PROCESSOR FEATURE...

#include <cstdio>
#include <llvm-c/Target.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/AArch64TargetParser.h>

using namespace llvm;

static void printRow(const MCSubtargetInfo &info, const char *kind, StringRef name, const FeatureBitArray &set) {
  std::printf("%s %s", kind, name.str().c_str());
  for (const SubtargetFeatureKV &feature : info.getAllProcessorFeatures())
    if (set.getAsBitset().test(feature.Value))
      std::printf(" %s", feature.Key);
  std::puts("");
}

int main(int, char **argv) {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargetMCs();
  Triple triple(argv[1]);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    std::fprintf(stderr, "%s\n", error.c_str());
    return 1;
  }

  std::unique_ptr<MCSubtargetInfo> info(target->createMCSubtargetInfo(triple, "", ""));
  for (const SubtargetFeatureKV &feature : info->getAllProcessorFeatures())
    printRow(*info, "feature", feature.Key, feature.Implies);
  for (const SubtargetSubTypeKV &processor : info->getAllProcessorDescriptions()) {
    printRow(*info, "processor", processor.Key, processor.Implies);
    printRow(*info, "tuning", processor.Key, processor.TuneImplies);
    if (!triple.isAArch64())
      continue;
    // Only AArch64 keeps other names, such as apple-m1, apart.
    for (const AArch64::Alias &alias : AArch64::CpuAliases)
      if (alias.Name == processor.Key)
        printRow(*info, "processor", alias.AltName, processor.Implies);
  }
}
