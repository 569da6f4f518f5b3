/// How a home-made MQTT device says whether it is there.
enum Availability {
    case none
    case retained
    /// Its will is retained but its `online` is not, so the broker keeps an `offline` that is no longer true.
    case staleOffline

    func link(for topic: String, on network: Network, onConnect: @escaping (Link) -> Void = { _ in }) -> Link {
        let status = "\(topic)/status"
        let link = Link(
            topic, on: network, will: self == .none ? nil : .init(topic: status, payload: "offline"),
            keepAlive: 15 * second,
            longestReconnect: 30 * second)
        link.onConnect = { [unowned link] in
            if self != .none { link.publish(status, "online", retain: self == .retained) }
            onConnect(link)
        }
        return link
    }

    /// The device's entry in the hub's configuration.
    func configuration(topic: String) -> String {
        "{mqtt: {topic: \(topic)\(self == .none ? "" : ", availability: \(topic)/status")}}"
    }
}

/// Obeys `ON` and `OFF`, and reports nothing but, with `reports`, each change.
enum PlainSwitch {
    static func install(
        _ topic: String, coil: Coil, availability: Availability, selfOff: Time?, reports: Bool = false,
        on network: Network
    ) {
        let link = availability.link(for: topic, on: network)
        coil.isReachable = { link.isConnected }
        coil.saysWhenBack = availability != .none
        coil.isLostUnnoticed = { link.wasWillUnknown && !reports }
        if reports { coil.onChange = { link.publish("\(topic)/state", coil.isOn ? "ON" : "OFF") } }
        link.onPowerLoss = { coil.set(false) }
        link.subscribe(topic) { message in
            if message.text == "ON" { coil.set(true, for: selfOff) }
            if message.text == "OFF" { coil.set(false) }
        }
    }
}

/// Says `closed` or `open`, retained, on each change and on each connection.
enum PlainSensor {
    /// One that `saysOpening` takes the door for rising during the first 15 s off its magnet.
    static func install(_ topic: String, reed: Reed, availability: Availability, saysOpening: Bool, on network: Network)
    {
        let (world, risingTime) = (network.world, saysOpening ? 15 * second : 0)
        var risesUntil: Time = 0
        func report(_ link: Link) {
            link.publish(topic, reed.readsClosed ? "closed" : world.now < risesUntil ? "opening" : "open", retain: true)
        }
        func endSecrecy() { reed.unheardUntil = min(reed.unheardUntil, world.now + 40) }
        let link = availability.link(for: topic, on: network) {
            endSecrecy()
            report($0)
        }
        link.onWill = endSecrecy
        reed.onChange = {
            // A hub that has lost its broker or its power knows that the sensor was cut off too.
            let isKnown = link.wasCutOffWithBroker || availability != .none && !link.isWillPending
            if !link.isConnected, !isKnown { reed.unheardUntil = .max }
            risesUntil = reed.readsClosed ? 0 : world.now + risingTime
            report(link)
            if risesUntil > world.now { world.after(risingTime) { if risesUntil == world.now { report(link) } } }
        }
    }
}
