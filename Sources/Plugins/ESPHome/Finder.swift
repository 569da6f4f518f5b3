import HubCore
import Services
import Zeroconf

extension DeviceFinder {
    /// Without Avahi it finds nothing.
    static var ofESPHome: DeviceFinder {
        DeviceFinder(pluginKey: ESPHome.key) {
            ((try? Avahi().browse("_esphomelib._tcp")) ?? []).map { service in
                Found(
                    name: service.name, id: Contents.deviceID(mac: service.records["mac"]?.asMAC ?? ""),
                    address: NetworkAddress(host: service.host, port: service.port),
                    needsKey: service.records["api_encryption"] != nil,
                    driver: Maker(project: service.records["project_name"] ?? "")?.driver)
            }
        }
    }
}
