; RUN: -passes=loop-vectorize

target triple = "x86_64-unknown-linux-gnu"

; Each case would be a comparison, so each counts towards the size of the loop, even one that asks to be vectorized.
; UNCHANGED: @many_cases
define void @many_cases(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  switch i32 %x, label %latch [
    i32 0, label %listed  i32 1, label %listed  i32 2, label %listed  i32 3, label %listed
    i32 4, label %listed  i32 5, label %listed  i32 6, label %listed  i32 7, label %listed
    i32 8, label %listed  i32 9, label %listed  i32 10, label %listed  i32 11, label %listed
    i32 12, label %listed  i32 13, label %listed  i32 14, label %listed  i32 15, label %listed
    i32 16, label %listed  i32 17, label %listed  i32 18, label %listed  i32 19, label %listed
    i32 20, label %listed  i32 21, label %listed  i32 22, label %listed  i32 23, label %listed
    i32 24, label %listed  i32 25, label %listed  i32 26, label %listed  i32 27, label %listed
    i32 28, label %listed  i32 29, label %listed  i32 30, label %listed  i32 31, label %listed
    i32 32, label %listed  i32 33, label %listed  i32 34, label %listed  i32 35, label %listed
    i32 36, label %listed  i32 37, label %listed  i32 38, label %listed  i32 39, label %listed
    i32 40, label %listed  i32 41, label %listed  i32 42, label %listed  i32 43, label %listed
    i32 44, label %listed  i32 45, label %listed  i32 46, label %listed  i32 47, label %listed
    i32 48, label %listed  i32 49, label %listed  i32 50, label %listed  i32 51, label %listed
    i32 52, label %listed  i32 53, label %listed  i32 54, label %listed  i32 55, label %listed
    i32 56, label %listed  i32 57, label %listed  i32 58, label %listed  i32 59, label %listed
    i32 60, label %listed  i32 61, label %listed  i32 62, label %listed  i32 63, label %listed
    i32 64, label %listed  i32 65, label %listed  i32 66, label %listed  i32 67, label %listed
    i32 68, label %listed  i32 69, label %listed  i32 70, label %listed  i32 71, label %listed
    i32 72, label %listed  i32 73, label %listed  i32 74, label %listed  i32 75, label %listed
    i32 76, label %listed  i32 77, label %listed  i32 78, label %listed  i32 79, label %listed
    i32 80, label %listed  i32 81, label %listed  i32 82, label %listed  i32 83, label %listed
    i32 84, label %listed  i32 85, label %listed  i32 86, label %listed  i32 87, label %listed
    i32 88, label %listed  i32 89, label %listed  i32 90, label %listed  i32 91, label %listed
    i32 92, label %listed  i32 93, label %listed  i32 94, label %listed  i32 95, label %listed
    i32 96, label %listed  i32 97, label %listed  i32 98, label %listed  i32 99, label %listed
    i32 100, label %listed  i32 101, label %listed  i32 102, label %listed  i32 103, label %listed
    i32 104, label %listed  i32 105, label %listed  i32 106, label %listed  i32 107, label %listed
    i32 108, label %listed  i32 109, label %listed  i32 110, label %listed  i32 111, label %listed
    i32 112, label %listed  i32 113, label %listed  i32 114, label %listed  i32 115, label %listed
    i32 116, label %listed  i32 117, label %listed  i32 118, label %listed  i32 119, label %listed
    i32 120, label %listed  i32 121, label %listed  i32 122, label %listed  i32 123, label %listed
    i32 124, label %listed  i32 125, label %listed  i32 126, label %listed  i32 127, label %listed
    i32 128, label %listed  i32 129, label %listed  i32 130, label %listed  i32 131, label %listed
    i32 132, label %listed  i32 133, label %listed  i32 134, label %listed  i32 135, label %listed
    i32 136, label %listed  i32 137, label %listed  i32 138, label %listed  i32 139, label %listed
    i32 140, label %listed  i32 141, label %listed  i32 142, label %listed  i32 143, label %listed
    i32 144, label %listed  i32 145, label %listed  i32 146, label %listed  i32 147, label %listed
    i32 148, label %listed  i32 149, label %listed  i32 150, label %listed  i32 151, label %listed
    i32 152, label %listed  i32 153, label %listed  i32 154, label %listed  i32 155, label %listed
    i32 156, label %listed  i32 157, label %listed  i32 158, label %listed  i32 159, label %listed
    i32 160, label %listed  i32 161, label %listed  i32 162, label %listed  i32 163, label %listed
    i32 164, label %listed  i32 165, label %listed  i32 166, label %listed  i32 167, label %listed
    i32 168, label %listed  i32 169, label %listed  i32 170, label %listed  i32 171, label %listed
    i32 172, label %listed  i32 173, label %listed  i32 174, label %listed  i32 175, label %listed
    i32 176, label %listed  i32 177, label %listed  i32 178, label %listed  i32 179, label %listed
    i32 180, label %listed  i32 181, label %listed  i32 182, label %listed  i32 183, label %listed
    i32 184, label %listed  i32 185, label %listed  i32 186, label %listed  i32 187, label %listed
    i32 188, label %listed  i32 189, label %listed  i32 190, label %listed  i32 191, label %listed
    i32 192, label %listed  i32 193, label %listed  i32 194, label %listed  i32 195, label %listed
    i32 196, label %listed  i32 197, label %listed  i32 198, label %listed  i32 199, label %listed
    i32 200, label %listed  i32 201, label %listed  i32 202, label %listed  i32 203, label %listed
    i32 204, label %listed  i32 205, label %listed  i32 206, label %listed  i32 207, label %listed
    i32 208, label %listed  i32 209, label %listed  i32 210, label %listed  i32 211, label %listed
    i32 212, label %listed  i32 213, label %listed  i32 214, label %listed  i32 215, label %listed
    i32 216, label %listed  i32 217, label %listed  i32 218, label %listed  i32 219, label %listed
    i32 220, label %listed  i32 221, label %listed  i32 222, label %listed  i32 223, label %listed
    i32 224, label %listed  i32 225, label %listed  i32 226, label %listed  i32 227, label %listed
    i32 228, label %listed  i32 229, label %listed  i32 230, label %listed  i32 231, label %listed
    i32 232, label %listed  i32 233, label %listed  i32 234, label %listed  i32 235, label %listed
    i32 236, label %listed  i32 237, label %listed  i32 238, label %listed  i32 239, label %listed
    i32 240, label %listed  i32 241, label %listed  i32 242, label %listed  i32 243, label %listed
    i32 244, label %listed  i32 245, label %listed  i32 246, label %listed  i32 247, label %listed
    i32 248, label %listed  i32 249, label %listed  i32 250, label %listed  i32 251, label %listed
    i32 252, label %listed  i32 253, label %listed  i32 254, label %listed  i32 255, label %listed
    i32 256, label %listed  i32 257, label %listed  i32 258, label %listed  i32 259, label %listed
    i32 260, label %listed  i32 261, label %listed  i32 262, label %listed  i32 263, label %listed
    i32 264, label %listed  i32 265, label %listed  i32 266, label %listed  i32 267, label %listed
    i32 268, label %listed  i32 269, label %listed  i32 270, label %listed  i32 271, label %listed
    i32 272, label %listed  i32 273, label %listed  i32 274, label %listed  i32 275, label %listed
    i32 276, label %listed  i32 277, label %listed  i32 278, label %listed  i32 279, label %listed
    i32 280, label %listed  i32 281, label %listed  i32 282, label %listed  i32 283, label %listed
    i32 284, label %listed  i32 285, label %listed  i32 286, label %listed  i32 287, label %listed
    i32 288, label %listed  i32 289, label %listed  i32 290, label %listed  i32 291, label %listed
    i32 292, label %listed  i32 293, label %listed  i32 294, label %listed  i32 295, label %listed
    i32 296, label %listed  i32 297, label %listed  i32 298, label %listed  i32 299, label %listed
    i32 300, label %listed  i32 301, label %listed  i32 302, label %listed  i32 303, label %listed
    i32 304, label %listed  i32 305, label %listed  i32 306, label %listed  i32 307, label %listed
    i32 308, label %listed  i32 309, label %listed  i32 310, label %listed  i32 311, label %listed
    i32 312, label %listed  i32 313, label %listed  i32 314, label %listed  i32 315, label %listed
    i32 316, label %listed  i32 317, label %listed  i32 318, label %listed  i32 319, label %listed
    i32 320, label %listed  i32 321, label %listed  i32 322, label %listed  i32 323, label %listed
    i32 324, label %listed  i32 325, label %listed  i32 326, label %listed  i32 327, label %listed
    i32 328, label %listed  i32 329, label %listed  i32 330, label %listed  i32 331, label %listed
    i32 332, label %listed  i32 333, label %listed  i32 334, label %listed  i32 335, label %listed
    i32 336, label %listed  i32 337, label %listed  i32 338, label %listed  i32 339, label %listed
    i32 340, label %listed  i32 341, label %listed  i32 342, label %listed  i32 343, label %listed
    i32 344, label %listed  i32 345, label %listed  i32 346, label %listed  i32 347, label %listed
    i32 348, label %listed  i32 349, label %listed  i32 350, label %listed  i32 351, label %listed
    i32 352, label %listed  i32 353, label %listed  i32 354, label %listed  i32 355, label %listed
    i32 356, label %listed  i32 357, label %listed  i32 358, label %listed  i32 359, label %listed
    i32 360, label %listed  i32 361, label %listed  i32 362, label %listed  i32 363, label %listed
    i32 364, label %listed  i32 365, label %listed  i32 366, label %listed  i32 367, label %listed
    i32 368, label %listed  i32 369, label %listed  i32 370, label %listed  i32 371, label %listed
    i32 372, label %listed  i32 373, label %listed  i32 374, label %listed  i32 375, label %listed
    i32 376, label %listed  i32 377, label %listed  i32 378, label %listed  i32 379, label %listed
    i32 380, label %listed  i32 381, label %listed  i32 382, label %listed  i32 383, label %listed
    i32 384, label %listed  i32 385, label %listed  i32 386, label %listed  i32 387, label %listed
    i32 388, label %listed  i32 389, label %listed  i32 390, label %listed  i32 391, label %listed
    i32 392, label %listed  i32 393, label %listed  i32 394, label %listed  i32 395, label %listed
    i32 396, label %listed  i32 397, label %listed  i32 398, label %listed  i32 399, label %listed
    i32 400, label %listed  i32 401, label %listed  i32 402, label %listed  i32 403, label %listed
    i32 404, label %listed  i32 405, label %listed  i32 406, label %listed  i32 407, label %listed
    i32 408, label %listed  i32 409, label %listed  i32 410, label %listed  i32 411, label %listed
    i32 412, label %listed  i32 413, label %listed  i32 414, label %listed  i32 415, label %listed
    i32 416, label %listed  i32 417, label %listed  i32 418, label %listed  i32 419, label %listed
    i32 420, label %listed  i32 421, label %listed  i32 422, label %listed  i32 423, label %listed
    i32 424, label %listed  i32 425, label %listed  i32 426, label %listed  i32 427, label %listed
    i32 428, label %listed  i32 429, label %listed  i32 430, label %listed  i32 431, label %listed
    i32 432, label %listed  i32 433, label %listed  i32 434, label %listed  i32 435, label %listed
    i32 436, label %listed  i32 437, label %listed  i32 438, label %listed  i32 439, label %listed
    i32 440, label %listed  i32 441, label %listed  i32 442, label %listed  i32 443, label %listed
    i32 444, label %listed  i32 445, label %listed  i32 446, label %listed  i32 447, label %listed
    i32 448, label %listed  i32 449, label %listed  i32 450, label %listed  i32 451, label %listed
    i32 452, label %listed  i32 453, label %listed  i32 454, label %listed  i32 455, label %listed
    i32 456, label %listed  i32 457, label %listed  i32 458, label %listed  i32 459, label %listed
    i32 460, label %listed  i32 461, label %listed  i32 462, label %listed  i32 463, label %listed
    i32 464, label %listed  i32 465, label %listed  i32 466, label %listed  i32 467, label %listed
    i32 468, label %listed  i32 469, label %listed  i32 470, label %listed  i32 471, label %listed
    i32 472, label %listed  i32 473, label %listed  i32 474, label %listed  i32 475, label %listed
    i32 476, label %listed  i32 477, label %listed  i32 478, label %listed  i32 479, label %listed
    i32 480, label %listed  i32 481, label %listed  i32 482, label %listed  i32 483, label %listed
    i32 484, label %listed  i32 485, label %listed  i32 486, label %listed  i32 487, label %listed
    i32 488, label %listed  i32 489, label %listed  i32 490, label %listed  i32 491, label %listed
    i32 492, label %listed  i32 493, label %listed  i32 494, label %listed  i32 495, label %listed
    i32 496, label %listed  i32 497, label %listed  i32 498, label %listed  i32 499, label %listed
    i32 500, label %listed  i32 501, label %listed  i32 502, label %listed  i32 503, label %listed
    i32 504, label %listed  i32 505, label %listed  i32 506, label %listed  i32 507, label %listed
    i32 508, label %listed  i32 509, label %listed  i32 510, label %listed  i32 511, label %listed
    i32 512, label %listed  i32 513, label %listed  i32 514, label %listed  i32 515, label %listed
    i32 516, label %listed  i32 517, label %listed  i32 518, label %listed  i32 519, label %listed
    i32 520, label %listed  i32 521, label %listed  i32 522, label %listed  i32 523, label %listed
    i32 524, label %listed  i32 525, label %listed  i32 526, label %listed  i32 527, label %listed
    i32 528, label %listed  i32 529, label %listed  i32 530, label %listed  i32 531, label %listed
    i32 532, label %listed  i32 533, label %listed  i32 534, label %listed  i32 535, label %listed
    i32 536, label %listed  i32 537, label %listed  i32 538, label %listed  i32 539, label %listed
    i32 540, label %listed  i32 541, label %listed  i32 542, label %listed  i32 543, label %listed
    i32 544, label %listed  i32 545, label %listed  i32 546, label %listed  i32 547, label %listed
    i32 548, label %listed  i32 549, label %listed  i32 550, label %listed  i32 551, label %listed
    i32 552, label %listed  i32 553, label %listed  i32 554, label %listed  i32 555, label %listed
    i32 556, label %listed  i32 557, label %listed  i32 558, label %listed  i32 559, label %listed
    i32 560, label %listed  i32 561, label %listed  i32 562, label %listed  i32 563, label %listed
    i32 564, label %listed  i32 565, label %listed  i32 566, label %listed  i32 567, label %listed
    i32 568, label %listed  i32 569, label %listed  i32 570, label %listed  i32 571, label %listed
    i32 572, label %listed  i32 573, label %listed  i32 574, label %listed  i32 575, label %listed
    i32 576, label %listed  i32 577, label %listed  i32 578, label %listed  i32 579, label %listed
    i32 580, label %listed  i32 581, label %listed  i32 582, label %listed  i32 583, label %listed
    i32 584, label %listed  i32 585, label %listed  i32 586, label %listed  i32 587, label %listed
    i32 588, label %listed  i32 589, label %listed  i32 590, label %listed  i32 591, label %listed
    i32 592, label %listed  i32 593, label %listed  i32 594, label %listed  i32 595, label %listed
    i32 596, label %listed  i32 597, label %listed  i32 598, label %listed  i32 599, label %listed
  ]
listed:
  br label %latch
latch:
  %y = phi i32 [ 0, %loop ], [ 1, %listed ]
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
