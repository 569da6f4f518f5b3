/// Home Assistant's keys and domains, so that a fault can say what one is called here, or that the hub lacks it.
enum ForeignWords {
    /// The domains whose entities come by discovery, or under `mqtt_DOMAIN`.
    private static let ofDevices = words(
        """
        alarm_control_panel binary_sensor button climate cover device_tracker event fan humidifier light lock number select sensor
        siren switch text update vacuum valve water_heater
        """)

    private static let lacking = words(
        """
        ai_task alert alexa assist_satellite backup cloud command_line conversation frontend google_assistant
        hassio history influxdb intent_script lawn_mower logbook logger lovelace media_player mobile_app python_script recorder
        remote shopping_list stream telegram_bot todo tts wake_on_lan zha zwave_js
        """)

    private static let counterparts = [
        "homeassistant":
            "Put its time_zone under hub, and its place under geofence as home. `hubd import home-assistant` does that",
        "zone": "Write each zone under geofence", "person": "Write each person under people",
        "http": "The page and the API are under web",
        "api": "Write `home_assistant_api: {}`", "websocket_api": "Write `home_assistant_api: {}`",
        "sun": "Remove it. The sun is there once geofence has home",
        "default_config": "Remove it, and add `discovery: {}` for devices", "scripts": "Write \"script\"",
        "prometheus": "Remove it. With web, the readings are at /metrics",
        "groups": "Write \"group\"", "recorder": "What is kept, and for how long, is under history",
    ]

    private static let ownDomains = words(
        """
        automation calendar camera counter esphome group homeassistant image input_boolean input_button input_datetime input_number input_select input_text mqtt
        notify person rest_command scene schedule script shell_command timer utility_meter weather zone
        """)

    static func isDomain(_ word: String) -> Bool {
        ofDevices.contains(word) || lacking.contains(word) || ownDomains.contains(word)
    }

    /// The fault for a top-level key of Home Assistant's, where a key may be followed by a label, as in `automation
    /// old`.
    static func fault(ofKey key: String) -> (problem: String, fix: String)? {
        if let fix = counterparts[key] { return ("this key is Home Assistant's", fix) }
        if lacking.contains(key) { return ("this is Home Assistant's, and the hub has nothing like it", "Remove it") }
        guard ofDevices.contains(key) else { return nil }
        let more = [
            "light": ". A light that warns of a door goes under lights",
            "sensor": ". Templates go under template, and a platform such as statistics under its own name",
            "binary_sensor": ". Templates go under template, and a platform such as threshold under its own name",
            "climate": ". A heater with a sensor goes under generic_thermostat",
        ]
        return (
            "this key is Home Assistant's",
            "Add `discovery: {}`, or write an MQTT entity under mqtt_\(key)\(more[key] ?? "")"
        )
    }

    /// Returns advice on an action or an entity that the hub does not have.
    static func advice(onUsing name: String) -> String? {
        let domain = String(name.prefix { $0 != "." })
        if lacking.contains(domain) {
            return "\(domain) is Home Assistant's, and the hub has nothing like it. Remove this"
        }
        if name.hasSuffix(".reload") || name.hasPrefix("homeassistant.re") {
            return "The hub has no such action. Use `hubd reload` on the command line"
        }
        return ["notify", "shell_command", "rest_command"].contains(domain)
            ? "Define \(name.dropFirst(domain.count + 1).abridged(to: 60)) under \(domain)" : nil
    }

    private static func words(_ text: String) -> Set<String> {
        Set(text.split(whereSeparator: \.isWhitespace).map(String.init))
    }
}
