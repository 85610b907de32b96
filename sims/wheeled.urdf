<?xml version="1.0"?>
<!-- Two wheels, a long probe and a turning head. Metres and kilograms; x is forward and z is up. -->
<robot name="wheeled">
  <material name="shell"><color rgba="0.95 0.45 0.12 1"/></material>
  <material name="steel"><color rgba="0.75 0.78 0.82 1"/></material>
  <material name="rubber"><color rgba="0.1 0.1 0.12 1"/></material>
  <!-- What the robot's own camera can see has little red, so it is never taken for a light. -->
  <material name="blue"><color rgba="0.1 0.65 0.95 1"/></material>

  <link name="chassis">
    <inertial>
      <origin xyz="-0.03 0 0.022"/><mass value="1.5"/>
      <inertia ixx="0.003" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.03 0 0.024"/>
      <geometry><box size="0.14 0.1 0.028"/></geometry><material name="shell"/>
    </visual>
    <collision>
      <origin xyz="-0.03 0 0.024"/>
      <geometry><box size="0.14 0.1 0.028"/></geometry>
    </collision>
  </link>

  <link name="left_wheel">
    <contact><lateral_friction value="1.5"/></contact>
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.08"/>
      <inertia ixx="4e-05" iyy="4e-05" izz="4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.032" length="0.016"/></geometry><material name="rubber"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.032"/></geometry>
    </collision>
  </link>
  <joint name="left_wheel" type="continuous">
    <parent link="chassis"/><child link="left_wheel"/>
    <origin xyz="0 0.06 0.032"/><axis xyz="0 1 0"/>
  </joint>

  <link name="right_wheel">
    <contact><lateral_friction value="1.5"/></contact>
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.08"/>
      <inertia ixx="4e-05" iyy="4e-05" izz="4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.032" length="0.016"/></geometry><material name="rubber"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.032"/></geometry>
    </collision>
  </link>
  <joint name="right_wheel" type="continuous">
    <parent link="chassis"/><child link="right_wheel"/>
    <origin xyz="0 -0.06 0.032"/><axis xyz="0 1 0"/>
  </joint>

  <link name="caster">
    <contact><lateral_friction value="0"/></contact>
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.02"/>
      <inertia ixx="1e-06" iyy="1e-06" izz="1e-06" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.01"/></geometry>
    </collision>
  </link>
  <joint name="caster" type="fixed">
    <parent link="chassis"/><child link="caster"/>
    <origin xyz="-0.085 0 0.01"/>
  </joint>

  <!-- The lift carries the probe and the head to the height of a button. -->
  <link name="carriage">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.06"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="-0.06 0 -0.06"/>
      <geometry><cylinder radius="0.008" length="0.23"/></geometry><material name="steel"/>
    </visual>
    <visual>
      <origin xyz="-0.03 0 0"/>
      <geometry><box size="0.08 0.024 0.016"/></geometry><material name="steel"/>
    </visual>
  </link>
  <joint name="lift" type="prismatic">
    <parent link="chassis"/><child link="carriage"/>
    <origin xyz="0 0 0.05"/><axis xyz="0 0 1"/>
    <limit lower="-0.03" upper="0.25" effort="20" velocity="0.3"/>
  </joint>

  <link name="probe">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.01"/>
      <inertia ixx="3e-05" iyy="3e-05" izz="3e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.003" length="0.19"/></geometry><material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0 0 0"/>
      <geometry><box size="0.19 0.005 0.005"/></geometry>
    </collision>
  </link>
  <joint name="probe" type="fixed">
    <parent link="carriage"/><child link="probe"/>
    <origin xyz="0.1 0 0"/>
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
    <parent link="probe"/><child link="finger"/>
    <origin xyz="0.12 0 0"/><axis xyz="-1 0 0"/>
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
    <origin xyz="-0.05 0 0.07"/><axis xyz="0 0 1"/>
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
