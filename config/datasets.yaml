# The data sets that can be run by name. docs/datasets.md explains the keys.

demo:
  kind: demo
  description: simulated voxels of 8 subjects, to try Striate out
  other_rois: &of_nsd [V2, V3, hV4, V1v, V1d, V2v, V2d, V3v, V3d]

nsd:
  kind: nsd
  description: fMRI of 8 people viewing 515 natural scenes
  terms: agree to NSD's at https://naturalscenesdataset.org
  other_rois: *of_nsd

kay2008:
  kind: folder
  description: fMRI of one person viewing 1,750 grey natural images
  citation: Kay et al. 2008
  terms: for scientific use, and not to be passed on (CRCNS vim-1)
  accept_terms: false
  rois: [V1]
  other_rois: [V2, V3, V3A, V3B, V4, LatOcc]
  subjects: [sub-01]
  degrees: 20
  images: kay_images.npz:stimuli
  pixel_range: extremes # its publishers state no values for black and white
  stimuli: in_order
  responses: kay_images.npz
  key: responses
  axes: [trial, unit]
  mask: kay_images.npz:roi
  labels: { V1: [1], V2: [2], V3: [3], V3A: [4], V3B: [5], V4: [6], LatOcc: [7] }
  expect:
    images: 1750
    voxels: { V1: 1294, V2: 2083, V3: 1790, V3A: 484, V3B: 314, V4: 1535, LatOcc: 928 }
  files: # Neuromatch Academy's copy, for which no checksum is published
    - { path: kay_images.npz, sha256: null, url: "https://osf.io/ymnjv/download" }

cichy2014:
  kind: rdms
  description: fMRI RDMs of 15 people viewing 92 objects
  citation: Cichy et al. 2014
  terms: cite its authors, and the Algonauts 2019 challenge (arXiv:1905.05675)
  rois: [EVC]
  other_rois: [IT]
  images: images
  rdms: target_fmri.mat
  key: "{roi}_RDMs"
  files: # third parties' copies of the challenge's files, each at a fixed commit
    - { path: target_fmri.mat, sha256: 57f064c7ebc5e6de1c70898166090f5c7b6ffdcfb5b13cb897c6d81a09207e47, url: "https://raw.githubusercontent.com/dnn-hvs/Algonauts-Challange/9b305ff847973cb71dbcdcb249401fb93aa92ecd/Testing/92/target_fmri.mat" }
    - { path: images/image_01.jpg, sha256: 813ceb5e2796c2a35cb6247b34d76ca44c034e174543d9e08cbc829f56ba0c20, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_01.jpg" }
    - { path: images/image_02.jpg, sha256: 7f082b758c40ed87464ea007ed453011c4a0f4738ba59d82b689786be62834af, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_02.jpg" }
    - { path: images/image_03.jpg, sha256: 1c80b55ff6b167fa6b7e7496a3586f0351607c42daeeab2cfe5dd560e576896f, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_03.jpg" }
    - { path: images/image_04.jpg, sha256: 481f841e2bec5fc7e5292302b9b7fdf5f4c9d0bac839d7a4670d15413a545d47, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/6/image_04.jpg" }
    - { path: images/image_05.jpg, sha256: 247170db26641bb18f77a6d2143eb38d58cd30258247634323bb53527b88d969, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_05.jpg" }
    - { path: images/image_06.jpg, sha256: acf1e19ab64d3e3392fa968834aae2520deb48ba7ac3a0ae5f2b039cff5b4e85, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/6/image_06.jpg" }
    - { path: images/image_07.jpg, sha256: 882a20b157fa1b6941f747226f9c85f46058d18128824c71698ceee01bc8dfe1, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/6/image_07.jpg" }
    - { path: images/image_08.jpg, sha256: b61a524c83c229ea105a1c230e1d95473c4e137d27265d5e542f36f8264c5368, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_08.jpg" }
    - { path: images/image_09.jpg, sha256: a1b11541cd5d87990886544e230d769f5127255b237cfb4fa4ceaed4500f132d, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_09.jpg" }
    - { path: images/image_10.jpg, sha256: 1b17813e397fccada83381ca99820ce59c72c3c8051172c83bc1717452d01938, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/6/image_10.jpg" }
    - { path: images/image_11.jpg, sha256: 6c89747e88f992a5e01152bf483a3e0eb1a4a0dc93cfda33847beebd594867af, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_11.jpg" }
    - { path: images/image_12.jpg, sha256: 2b3eccc332ec96f5f58018ed4a053a4d730ab175a54aefeaf06c086366f1f642, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/8/image_12.jpg" }
    - { path: images/image_13.jpg, sha256: 6229571b91b604354a879cd05c028376e00c2d220b826a73404a19d66e871d2b, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_13.jpg" }
    - { path: images/image_14.jpg, sha256: 224b8fd979f187d0cf3a9f969763d134c319964a8776bc49ea44392e16b920ad, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_14.jpg" }
    - { path: images/image_15.jpg, sha256: 60d678d7ea420d88deb82ed1e4e3d8779e23251f7b3c3b63a586f40a79427847, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_15.jpg" }
    - { path: images/image_16.jpg, sha256: 1a43b77d0a63710db6375756e1f0b90bf8692a2fa320deef1df13333611c6707, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_16.jpg" }
    - { path: images/image_17.jpg, sha256: cb7042e5795dcc6db8b1cf67b37114616f28c48f7ac5dad610adb5ff87935f29, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_17.jpg" }
    - { path: images/image_18.jpg, sha256: 5b76b54e75b99f5f14307078ea69dc88fb5ffe741ada79b16f01576a4363308a, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_18.jpg" }
    - { path: images/image_19.jpg, sha256: 79d0e5d627a567d23ee8f27c4a5b26f87680f084cb8a5b1246c0bb441680f693, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_19.jpg" }
    - { path: images/image_20.jpg, sha256: a62e9bbf54c867843fb4cbf5897db75fd6ba64be2b17cd497d8f77023f3282b7, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_20.jpg" }
    - { path: images/image_21.jpg, sha256: 63e4249f81cecd2fbf025e2734b24a974507fa8e22e30551a0579b0885f02c07, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_21.jpg" }
    - { path: images/image_22.jpg, sha256: 1ee3fdef0abb94d61f6157f16d64c26d505bbcfa78b131c64e80ef7bd8621757, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_22.jpg" }
    - { path: images/image_23.jpg, sha256: d5b95d51cb07b61879cc513309a3d8e51a35260186fce8a703bd175cf711bcb4, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_23.jpg" }
    - { path: images/image_24.jpg, sha256: cc23e9693601ba43319e92996a2d8cc186a780b3818229b0f9a141f12fa89a75, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/7/image_24.jpg" }
    - { path: images/image_25.jpg, sha256: b63e24103caf83d0468d85eeefdd3af4d19f12a513086ec7ebf31c20180879e1, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_25.jpg" }
    - { path: images/image_26.jpg, sha256: bb16e6b836de1ba28608824407a1f1870d688c1a71972e653b6e0217f6c51f4e, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_26.jpg" }
    - { path: images/image_27.jpg, sha256: 3e10787cf3e2e9a2ae5c57f857254b2b5227bc32f63c7808af176fe30c15fd97, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_27.jpg" }
    - { path: images/image_28.jpg, sha256: 140fbeb9d802c7b785da77cb620b1d342b3d75a576bccec7e479779a7ace5315, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_28.jpg" }
    - { path: images/image_29.jpg, sha256: dc0d64cc57df578b4153f22a3ade0866a5cbbc9158fdb232d6bddf21e4b37ed3, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_29.jpg" }
    - { path: images/image_30.jpg, sha256: 0e8afc601d4c9f1176bce05965362b5549a5bb4e6aaa3d0d5b971765ef652b78, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_30.jpg" }
    - { path: images/image_31.jpg, sha256: c2994432103db5f372f8eeebe7d87607c31f932fa10c2ee0e9bedc9501718039, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_31.jpg" }
    - { path: images/image_32.jpg, sha256: 5a560bade8222ac1bcb9d83ef72875f9bce6382052b78087a483595f3d064d94, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_32.jpg" }
    - { path: images/image_33.jpg, sha256: 3d7b14e9d4e6080dbfa2441fc5bf618e8314d6d770cf07394a8b1963328fc4d3, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_33.jpg" }
    - { path: images/image_34.jpg, sha256: c18dbbe8bf63ed12fa9c2dd2c16dbc54ca5dd6c07fb92cb34c233d379c5b4818, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_34.jpg" }
    - { path: images/image_35.jpg, sha256: de0eea831cc43823dee502df8441617216f153a07d099846a841cfbae42d6c7e, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_35.jpg" }
    - { path: images/image_36.jpg, sha256: b0f1b64f00b182158c8ff5d72d1bfb0248a5d7d556968f3784b26212a5448dfd, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/4/image_36.jpg" }
    - { path: images/image_37.jpg, sha256: b12bd143165b2ee8a68f5c7357219ffce5a1f0f025dc06fb41970174c78a49f9, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_37.jpg" }
    - { path: images/image_38.jpg, sha256: 74b3cd008d0b23254873971e153f4c9a83fd1b3747cb34befe6fc075adc78574, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_38.jpg" }
    - { path: images/image_39.jpg, sha256: 8e45a0d98c44aac34a3deafe1fad16e8d1c442f233a9a042174bb72efde4714d, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/5/image_39.jpg" }
    - { path: images/image_40.jpg, sha256: 4b2e5f14e1fd0e4d8d2d33827aa32faa5670cea06725609e53ce54795fede416, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/5/image_40.jpg" }
    - { path: images/image_41.jpg, sha256: 699ed191b2c9d565a3eaf4d0e0d67a338610def5f3ae653cc9bbcb0508302e2a, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_41.jpg" }
    - { path: images/image_42.jpg, sha256: 190008cf1ebbd92d5766e961206d842421770d8844ee9311c2fdc182d288b314, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_42.jpg" }
    - { path: images/image_43.jpg, sha256: f7da5a8bb04fea81cc7783eb440ca9dfc8aba9543939e47d2b11323f9f8e03f2, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/5/image_43.jpg" }
    - { path: images/image_44.jpg, sha256: f2237288f679651249c7304eef9e05d1173d0ecc790b707bbb8dbce35ef41d65, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/5/image_44.jpg" }
    - { path: images/image_45.jpg, sha256: 998847d3b3829337c90147a53583f475ecb7455e40f08f448cb6afd2597eb513, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_45.jpg" }
    - { path: images/image_46.jpg, sha256: c44a1bcca8cfd3d433a2334b5dd4d598385c9b240760b861df59508a83aa5724, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_46.jpg" }
    - { path: images/image_47.jpg, sha256: 4a7bb292f99864867f7d588c782e63273a03d37d44db0e8156def8bd42b319b2, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/3/image_47.jpg" }
    - { path: images/image_48.jpg, sha256: 270383b041466ea413ea675c15e5674e10a6a429c23d099a88c6ba37778b1a95, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/5/image_48.jpg" }
    - { path: images/image_49.jpg, sha256: dafc2059b8339c23c83d45e24600eb718cec3462f9bf5d1e0584c1fcfd60f6fc, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_49.jpg" }
    - { path: images/image_50.jpg, sha256: 18201ad6dbb4dbfec687632d59fee6acc1d6e0febee8a7e1a086d36753fb752d, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_50.jpg" }
    - { path: images/image_51.jpg, sha256: aa718bee0f2eca5b835623a989076d27054bdf1edb2b5f6075aad40a297c0766, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_51.jpg" }
    - { path: images/image_52.jpg, sha256: e45f370a82c4871ba2471eeeee4f95e59d12af0279db8c79b2e007c46383884b, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_52.jpg" }
    - { path: images/image_53.jpg, sha256: fac80c006e90fdb3c79608c6af9dd2f7ffd49df5883076afc60f95b5f8c6668c, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_53.jpg" }
    - { path: images/image_54.jpg, sha256: 70f61070355c42828f06c3ccec9187f4496bb238c27177ba2e90adf17c22aa15, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_54.jpg" }
    - { path: images/image_55.jpg, sha256: dc5e1eff2d9c8fb788e5b2d5cc507a0520668f3020abf7f49d2f09ea1fe691e2, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_55.jpg" }
    - { path: images/image_56.jpg, sha256: 4d24f3a4c6bc561268e4bacedee69f8aa017d3e6b18f39f1616572c32ce5281c, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_56.jpg" }
    - { path: images/image_57.jpg, sha256: edd966c8788815c2f9d2acc54ddfbfe65ff62dc434e4e27ff6382a21cb032907, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_57.jpg" }
    - { path: images/image_58.jpg, sha256: 15a0ebc7a85796f73c535a7066de5f3248210e1c4d8f00ed13b625e20b6629a0, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_58.jpg" }
    - { path: images/image_59.jpg, sha256: ea9f81ee7ca4edcac7018893820b89cf5c0480002cdeff56b9c824744f9af545, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_59.jpg" }
    - { path: images/image_60.jpg, sha256: 6269b5d9857138940c24c3dc0b0f551fb6b12e23bfe85280eb04b7cea62136d0, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_60.jpg" }
    - { path: images/image_61.jpg, sha256: 78ab86cfb7b980a8395774f8efda8f8545de478b4c72ee7bcc351133d5a0a750, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_61.jpg" }
    - { path: images/image_62.jpg, sha256: 1db868133eb47ffaa54d3846c0be0d72380a60b349973d311e22470d87b9d354, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_62.jpg" }
    - { path: images/image_63.jpg, sha256: 6666b9b85b6c89cd2798316a62186679c158a943796cdc19f4c059fa2f111fc0, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_63.jpg" }
    - { path: images/image_64.jpg, sha256: 179af5ad589037b8fdb73666816bb9d1dc1601d056b8e25d4bb91a3e376d11d0, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_64.jpg" }
    - { path: images/image_65.jpg, sha256: c956044d431d257e7c89303c0f0ee917132d8f91504d82827012ee8f2f16381f, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_65.jpg" }
    - { path: images/image_66.jpg, sha256: 1573e34e8c55ae2020779b369ac25149be079da83b29c478f82c1625bc99644a, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_66.jpg" }
    - { path: images/image_67.jpg, sha256: 314de91f3eee824b0bfc7e77569f1de0e72d039d57e8a6cda8085331e32c28ff, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_67.jpg" }
    - { path: images/image_68.jpg, sha256: d6e0663a430e263662ca743117ee3d36cfcc93ac429193fc7d7a98ea873f600a, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_68.jpg" }
    - { path: images/image_69.jpg, sha256: 8a2fba6ab7ea576aa1f8eef94e5f83bf74d40b8306bec7ac0903c98b437f5438, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_69.jpg" }
    - { path: images/image_70.jpg, sha256: 6dda4980e1f8b4b752b09937460388dc26962371c1cd87109782ede0d73267d0, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/2/image_70.jpg" }
    - { path: images/image_71.jpg, sha256: d763d916871a61633bcda55b089286349506bc262867c2e5b88d5cf86421f520, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_71.jpg" }
    - { path: images/image_72.jpg, sha256: e062f2e0efe484712e35c45808997211b486ef9b30fa56b1625be49f68891844, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_72.jpg" }
    - { path: images/image_73.jpg, sha256: b9ad506d7b79844a299d5c2688cfeffacfaa90009c094cb6415f42eee9e14aa2, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_73.jpg" }
    - { path: images/image_74.jpg, sha256: a33d8c33c0fbcc9b99ed92af9c2418edcb1d7a64ef10997d66546ce527001d8b, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_74.jpg" }
    - { path: images/image_75.jpg, sha256: 33bd7b920b6c787d3e89cc9f355b0cecfd5ccd0f3b3e7a9265d38000cee2997d, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_75.jpg" }
    - { path: images/image_76.jpg, sha256: ea15645da12fda3d991922885e9544de8adb74f2f1bb25ad7b5dbc79e1f16117, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_76.jpg" }
    - { path: images/image_77.jpg, sha256: 65e3237d0e07339992d1936221cf52cc059884982079fc3f8451b1be8cbda7bb, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_77.jpg" }
    - { path: images/image_78.jpg, sha256: 7113be3c3e91bfe4fccb5a167392bdadcecc772f3d264a74b306d7baa00d6be4, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_78.jpg" }
    - { path: images/image_79.jpg, sha256: 42e8b3bfec5dd0807389261fab34b852e63928f60de3e53502324a84c43d013c, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_79.jpg" }
    - { path: images/image_80.jpg, sha256: bb99dc34ad5a79dbee8477d8b96efb12cf811fd22c3e4898c331de74737d4604, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_80.jpg" }
    - { path: images/image_81.jpg, sha256: ed979bc8caefbd039003d9018a25df8c79568942357fbd3a1d5ad5d26165162a, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_81.jpg" }
    - { path: images/image_82.jpg, sha256: ac49c8b3cbd5f744f30a03246088c9a9131815d1af87e7748642f656302f325f, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_82.jpg" }
    - { path: images/image_83.jpg, sha256: 03d7510027777e72967de7ae822679c1121266b468b1cf011977b59c39f71f66, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_83.jpg" }
    - { path: images/image_84.jpg, sha256: e53063da752f11df50fe5ffabea63dbc94b6474b77d320664deea3cb4c6939d9, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_84.jpg" }
    - { path: images/image_85.jpg, sha256: 83a55041dfe8f0c0084a5658e75a27caacf3eebbc8f5d876be2517ac927da8c9, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_85.jpg" }
    - { path: images/image_86.jpg, sha256: 8220813089402e9a52288c3f3b8c990b9cc74b9f37c00f1135d22062a73c8038, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_86.jpg" }
    - { path: images/image_87.jpg, sha256: b9dccbb37363370fd020cd4cfa98d59323f6413bc50f2ff3d266028e6081a2b9, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_87.jpg" }
    - { path: images/image_88.jpg, sha256: a56f0e0f2c977f2d4e7b81bd70297d19d46818a94dde25d4b78a83253f65ff52, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_88.jpg" }
    - { path: images/image_89.jpg, sha256: 475818ad38c8d2e86182631279cc316c9b4ed770bdf0a704b963f5318758ecc3, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_89.jpg" }
    - { path: images/image_90.jpg, sha256: 6bbf3438d4e36076bbae5c074fceb5d9c12c96799f56dc91e70e4f41a1c09c5e, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_90.jpg" }
    - { path: images/image_91.jpg, sha256: 3164e125b24f434483c6d6bedba279c6442b11a560780290748ba18a4839d158, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_91.jpg" }
    - { path: images/image_92.jpg, sha256: ea705df5b9c5e516975355438bd0ad4f7edc21dfe85211807565531be18d3fe1, url: "https://raw.githubusercontent.com/dnn-hvs/Investigate-RDMs/e85445971b40d081a1f2824e6a194e834d5e1907/CategorisedData/92images/1/image_92.jpg" }
