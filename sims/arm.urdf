<?xml version="1.0"?>
<!-- A level arm of three joints, on a lift with a turning head. Metres and kilograms; x is forward and z is up. -->
<robot name="arm">
  <material name="shell"><color rgba="0.95 0.45 0.12 1"/></material>
  <material name="steel"><color rgba="0.75 0.78 0.82 1"/></material>
  <material name="rubber"><color rgba="0.1 0.1 0.12 1"/></material>
  <!-- What the robot's own camera can see has little red, so it is never taken for a light. -->
  <material name="blue"><color rgba="0.1 0.65 0.95 1"/></material>

  <link name="pedestal">
    <inertial>
      <origin xyz="0 0 0"/><mass value="3"/>
      <inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.015 0 0.008"/>
      <geometry><cylinder radius="0.06" length="0.016"/></geometry><material name="shell"/>
    </visual>
    <collision>
      <origin xyz="-0.015 0 0.008"/>
      <geometry><cylinder radius="0.06" length="0.016"/></geometry>
    </collision>
  </link>

  <!-- The lift carries the arm and the head to the height of a button. -->
  <link name="carriage">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.3"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.04 0 -0.06"/>
      <geometry><cylinder radius="0.012" length="0.23"/></geometry><material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.015"/>
      <geometry><cylinder radius="0.022" length="0.04"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="lift" type="prismatic">
    <parent link="pedestal"/><child link="carriage"/>
    <origin xyz="0 0 0.05"/><axis xyz="0 0 1"/>
    <limit lower="-0.02" upper="0.25" effort="40" velocity="0.3"/>
  </joint>

  <!-- The arm stays below its finger, out of the camera's way. -->
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.095 0 -0.022"/><mass value="0.15"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.095 0 -0.022"/>
      <geometry><box size="0.19 0.034 0.012"/></geometry><material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.19 0 -0.022"/>
      <geometry><cylinder radius="0.02108" length="0.016"/></geometry><material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0.095 0 -0.022"/>
      <geometry><box size="0.19 0.034 0.012"/></geometry>
    </collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="carriage"/><child link="upper_arm"/>
    <origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" effort="4" velocity="4"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0.095 0 -0.012"/><mass value="0.15"/>
      <inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.095 0 -0.012"/>
      <geometry><box size="0.19 0.024 0.012"/></geometry><material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.19 0 -0.012"/>
      <geometry><cylinder radius="0.01488" length="0.016"/></geometry><material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0.095 0 -0.012"/>
      <geometry><box size="0.19 0.024 0.012"/></geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/>
    <origin xyz="0.19 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.8" upper="2.8" effort="4" velocity="4"/>
  </joint>

  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.04"/>
      <inertia ixx="5e-05" iyy="5e-05" izz="5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.015 0 0"/>
      <geometry><box size="0.045 0.012 0.008"/></geometry><material name="blue"/>
    </visual>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/>
    <origin xyz="0.19 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.8" upper="2.8" effort="2" velocity="4"/>
  </joint>

  <!-- Its origin is the tip. It gives way once a button is at the end of its travel. -->
  <link name="finger">
    <contact><lateral_friction value="0.1"/></contact>
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.01"/>
      <inertia ixx="2e-06" iyy="2e-06" izz="2e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.015 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.002" length="0.03"/></geometry><material name="blue"/>
    </visual>
    <collision>
      <origin xyz="-0.004 0 0"/>
      <geometry><sphere radius="0.004"/></geometry>
    </collision>
  </link>
  <joint name="touch" type="prismatic">
    <parent link="hand"/><child link="finger"/>
    <origin xyz="0.065 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="0" upper="0.015" effort="10" velocity="1"/>
  </joint>

  <!-- The camera is at this link's origin, and looks along its x axis. -->
  <link name="head">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.03"/>
      <inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.022 0 0"/>
      <geometry><box size="0.04 0.056 0.034"/></geometry><material name="shell"/>
    </visual>
  </link>
  <joint name="pan" type="continuous">
    <parent link="carriage"/><child link="head"/>
    <origin xyz="-0.03 0 0.07"/><axis xyz="0 0 1"/>
  </joint>

  <link name="lens">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.001"/>
      <inertia ixx="1e-06" iyy="1e-06" izz="1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry><material name="rubber"/>
    </visual>
  </link>
  <joint name="lens" type="fixed">
    <parent link="head"/><child link="lens"/>
    <origin xyz="0 0 0"/>
  </joint>
</robot>
