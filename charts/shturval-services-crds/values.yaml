openvox:
  # Set to false where the OpenVox operator brings these CRDs, or nobody needs them.
  enabled: true
