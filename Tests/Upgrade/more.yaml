history: {}
discovery: {}
homekit: {listen: "127.0.0.1:HOMEKIT_PORT", include: {domains: [switch, input_boolean]}}
notify:
  family: {webhook: "http://127.0.0.1:NOTIFIER_PORT/"}
