import ArrivalPlugin
import AutomationsPlugin
import BeaconPlugin
import CamerasPlugin
import CheckInPlugin
import DistancePlugin
import DoorSensorPlugin
import ESPHomePlugin
import EngineSoundPlugin
import GaragePlugin
import GeofencePlugin
import GroupsPlugin
import HealthPlugin
import HelpersPlugin
import HistoryPlugin
import HomeAssistantPlugin
import HomeKitPlugin
import HouseImport
import HouseSetup
import HubCore
import LightsPlugin
import MQTTEntitiesPlugin
import NotifyPlugin
import OutsideCommandsPlugin
import PeoplePlugin
import RemoteRelayPlugin
import WebPlugin

/// The plugins that come with hubd. A hub of your own passes these and its own to `runCommandLine`.
public var builtInPlugins: [any Plugin.Type] {
    let garage: [any Plugin.Type] = [
        People.self, Geofence.self, Beacon.self, DoorSensor.self, Lights.self, Garage.self, Arrival.self, Distance.self,
        EngineSound.self,
    ]
    return garage + mqttEntityPlugins + helperPlugins + groupPlugins + outsideCommandPlugins + cameraPlugins + [
        ESPHome.self, Scene.self, TemplateEntities.self,
        InputBoolean.self, Countdown.self, Script.self, Automations.self, CheckIn.self, Notify.self, HomeAssistant.self,
        HomeKit.self, Web.self, History.self, HealthEntities.self, RemoteRelay.self,
    ]
}

public var builtInCommands: [Subcommand] { setupCommands + [importCommand] }
