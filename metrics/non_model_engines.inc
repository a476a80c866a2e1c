// The engine classes that only code video or move data. All others run models. A probe names such an
// engine from this list, or adds to it. The rules and dashboards are generated from it.
"video", "video_enhance", "copy",                // Intel, and the names for any new chip.
"dec", "enc", "enc_1", "jpeg", "vpe", "dma",     // amdgpu. NVIDIA GPUs have the first two.
"tfu", "cache_clean", "cpu",                     // v3d.
"av1_dec", "jpeg_enc", "rga2", "rga3",           // Rockchip.
