history: {}
discovery: {}
homekit: {listen: "127.0.0.1:HOMEKIT_PORT"}
notify:
  family: {webhook: "http://127.0.0.1:NOTIFIER_PORT/"}
